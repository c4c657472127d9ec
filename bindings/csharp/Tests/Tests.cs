using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Numerics;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.Json.Nodes;
using System.Threading.Tasks;
using Undangle;

namespace Testing;

internal record struct Position(float X, float Y);

internal record struct Velocity(float X, float Y);

internal struct Frozen;

internal enum Rank : byte { Recruit, Captain }

internal class Health
{
    public int Hp = 10;
}

internal sealed class Shield : Health;

internal sealed class Monster
{
    public static readonly Health Usual = new();
    public Health Health = Usual;
}

internal class Mood;

internal sealed class Anger : Mood
{
    public int Level = 3;
}

internal sealed class Brain
{
    public Mood Mood = new();
}

[InlineArray(4)]
internal struct Slots
{
    public int First;
}

internal struct Belt
{
    public Slots Slots;
}

internal class Unit
{
    public virtual int Speed { get; set; }

    public int SpeedOfBase => speed;

    private int speed = 1;

    public void Slow() => speed = 0;
}

internal sealed class Scout : Unit
{
    public override int Speed { get; set; }
}

/// <summary>A struct with references in it, which the collector must see.</summary>
internal struct Label
{
    public string? Text;
}

internal sealed class Order
{
    public string Word = "";
    public List<Order> Steps = [];
}

internal sealed class Squad
{
    public Rank Rank;
    public char Letter;
    public bool IsReady;
    public List<Entity> Members = [];
    public Vector2[] Route = [];
    public Position? Camp;
    public Ref<Squad> Ally;
    public Ref<Health> Medic;
    public Order? Order;
    [NonSerialized]
    public int Cache = 7;

    public string? Name { get; private set; }
}

internal sealed class Inventory
{
    public int Gold;
    public Dictionary<string, int> Items = [];
}

internal sealed class Census : ISystem
{
    public int Most { get; private set; }

    public void Init(World world) { }

    public void Run(World world) => Most = Math.Max(Most, world.Count);
}

internal sealed class Breeder : ISystem
{
    private Census census = null!;

    public void Init(World world) => census = world.GetSystem<Census>();

    public void Run(World world) => _ = census.Most < 2 ? world.Spawn() : throw new InvalidOperationException("too crowded");
}

internal static class Tests
{
    private const string Squads = """
        local medic = world:spawn { name = "medic", Health = {}, Frozen = {}, Label = { Text = "héros" } }
        local red = world:spawn { uid = "red", Squad = { Name = "red", Rank = 1, Letter = 65, Medic = medic.Health } }
        local squad = red.Squad
        assert(squad.Camp == nil and squad.Order == nil and squad.Medic.Hp == 10)
        squad.Ally = world:spawn { Squad = { IsReady = true } }.Squad
        table.insert(squad.Members, medic)
        table.insert(squad.Route, { X = 1 })
        squad.Route[1].Y, squad.Camp = 2, { X = 3 }
        squad.Camp.Y = 4
        squad.Order = { Word = "march", Steps = { { Word = "left" } } }
        """;

    public static void AnyStructOrClassIsAComponent()
    {
        using var world = new World();
        var health = new Health();
        Entity orc = world.Spawn(new Position(1, 2), health, new Label { Text = new string('a', 3) });
        world.Add(orc, 5);
        world.Add(orc, "text");
        GC.Collect();
        world.Set(orc, world.Get<Position>(orc) with { X = 9 });
        Check(world.Get<Position>(orc) == new Position(9, 2) && world.Get<Health>(orc) == health);
        Check(world.Get<Label>(orc).Text == "aaa" && world.Get<int>(orc) == 5 && world.Get<string>(orc) == "text");
        Check(world.Remove<Health>(orc) && !world.Remove<Health>(orc) && !world.TryGet(orc, out Health? _));
        Throws("has no Health", () => world.Get<Health>(orc));
        Throws("the Health is null", () => world.Add<Health>(orc, null!));
    }

    public static void TheWorldLetsGoOfItsObjects()
    {
        using var world = new World();
        WeakReference[] ended = SpawnAndEnd(world);
        GC.Collect();
        Check(ended.All(it => !it.IsAlive));
    }

    public static void AStaleHandleThrowsTheReason()
    {
        Ref<Position> position;
        using (var world = new World())
        {
            Entity orc = world.Spawn(new Position(1, 2));
            world.SetName(orc, "orc");
            position = world.GetRef<Position>(orc);
            position.Value = new Position(3, 4);
            Check(position.IsValid && world.Get<Position>(orc).X == 3 && position == world.GetRef<Position>(orc));
            int line = NextLine();
            world.Despawn(orc);
            world.Spawn(new Position(5, 6));
            Throws($"entity \"orc\" ({orc}) was despawned at", () => _ = position.Value);
            Throws($"Tests.cs:{line} on tick 0", () => world.Get<Position>(orc));
            Check(!position.IsValid && !default(Ref<Health>).IsValid);
        }
        Throws("the world has been freed", () => _ = position.Value);
    }

    public static void FiltersChainAndLoopsMakeNoGarbage()
    {
        using var world = new World();
        Entity[] all = [.. Enumerable.Range(0, 100).Select(it => world.Spawn(new Position(it, 0), new Velocity(1, 1)))];
        world.Add(all[99], new Frozen());
        world.Add(all[98], new Health());
        Query movers = world.Query().Without<Frozen>().Where<Position>(it => it.X >= 97).With<Position>().Reading<Velocity>();

        void Move()
        {
            foreach (Row row in movers)
            {
                row.Get<Position>().Y += row.Read<Velocity>().Y;
            }
            foreach (ref Velocity velocity in world.Each<Velocity>())
            {
                velocity.X = 0;
            }
        }
        Move();
        long before = GC.GetAllocatedBytesForCurrentThread();
        Move();
        Check(GC.GetAllocatedBytesForCurrentThread() == before);

        Check(movers.ToArray().SequenceEqual([all[97], all[98]]) && world.Get<Position>(all[98]).Y == 2);
        Check(world.Get<Position>(all[99]).Y == 0 && world.Get<Velocity>(all[0]).X == 0);
        Throws("add With<Velocity>()", () => movers.Where(row => row.Get<Velocity>().X > 0).ToArray());
    }

    public static void ChangesWaitForTheLoopAndItsRowsEndWithIt()
    {
        using var world = new World();
        Entity orc = world.Spawn(new Position(1, 2));
        Query query = world.Query().With<Position>();
        foreach (Row row in query)
        {
            ref Position position = ref row.Get<Position>();
            world.Despawn(row.Entity);
            for (int count = 0; count < 100; count++)
            {
                world.Spawn(new Position());
            }
            Check(position.Y == 2 && world.IsAlive(orc));
            Throws("inside a loop", world.Dispose);
        }
        Check(!world.IsAlive(orc) && query.ToArray().Length == 100);
        Throws("the row's loop has ended", () =>
        {
            Row kept = default;
            foreach (Row row in query)
            {
                kept = row;
            }
            _ = kept.Get<Position>();
        });
    }

    public static void SystemsFindEachOtherAndTheirExceptionsAreReports()
    {
        using var world = new World();
        world.SetLog(Channel.Reports, _ => { });
        world.AddSystem(new Breeder());
        world.AddSystem(new Census(), before: nameof(Breeder));
        for (int tick = 0; tick < 3; tick++)
        {
            world.Step(0.5);
        }
        Check(world.GetSystem<Census>().Most == 2 && world.Tick == 3 && world.Time == 1.5);
        Check(world.TakeReports().Single().StartsWith("system \"Breeder\" failed: System.InvalidOperationException: too crowded", StringComparison.Ordinal));
        Check(world.RemoveSystem(nameof(Census)));
        Throws("no system is a Census", () => world.GetSystem<Census>());
    }

    public static void ScriptsSavesAndSnapshotsSeeEveryField()
    {
        using World world = WithSquadTypes();
        world.RunScript("squads.lua", Squads);
        CheckSquad(world);
        using Snapshot snapshot = world.TakeSnapshot();
        ulong checksum = world.Checksum();
        world.Get<Squad>(world.Refer("red")).Order!.Steps.Clear();
        Check(world.Checksum() != checksum);
        world.RollBack(snapshot);
        CheckSquad(world);

        world.Get<Squad>(world.Refer("red")).Cache = 0;
        using World later = WithSquadTypes();
        later.Spawn(new Health());
        later.Restore(world.Save());
        CheckSquad(later);

        using var unready = new World();
        unready.SetLog(Channel.Warnings, _ => { });
        unready.Restore(world.Save());
        Throws("a save with Squad was restored before the world knew that type", () => unready.Get<Squad>(unready.Refer("red")));
    }

    public static void ASaveNamesWhatItCannotHold()
    {
        using var world = new World();
        Entity chest = world.Spawn(new Inventory { Gold = 3 });
        Inventory inventory = world.Get<Inventory>(chest);
        Throws("Inventory.Items: Dictionary<String, Int32> is not described", () => world.Save());
        world.RunScript("test.lua", "for _, it in world:each('Inventory') do it.Gold = it.Gold + 1 end");
        world.MarkTransient<Inventory>();
        using (Snapshot snapshot = world.TakeSnapshot())
        {
            world.RollBack(snapshot);
        }
        Check(world.Get<Inventory>(chest) == inventory && inventory.Gold == 4);

        world.Add<Health>(chest, new Shield());
        Throws("it is a Shield, of which only the Health would be seen", () => world.Save());
        var circle = new Order();
        circle.Steps.Add(circle);
        world.Remove<Health>(chest);
        world.Add(chest, circle);
        Throws("may nest at most", () => world.Save());
    }

    public static void ASaveDoesNotLoseWhatReflectionHides()
    {
        using var world = new World();
        Entity brain = world.Spawn(new Brain { Mood = new Anger() });
        Throws("it is a Anger, of which only the Mood would be seen", () => world.Save());
        world.Despawn(brain);
        world.Spawn(new Belt());
        Throws("Slots", () => world.Save());
    }

    public static void ARestoreWritesIntoNoSharedObject()
    {
        using var world = new World();
        Entity[] monsters = [.. new[] { 1, 2 }.Select(hp => world.Spawn(new Monster { Health = new Health { Hp = hp } }))];
        world.Restore(world.Save());
        Check(monsters.Select(it => world.Get<Monster>(it).Health.Hp).SequenceEqual([1, 2]) && Monster.Usual.Hp == 10);
    }

    public static void AFieldMayHideItsBasesField()
    {
        using var world = new World();
        Entity scout = world.Spawn(new Scout { Speed = 7 });
        world.Get<Scout>(scout).Slow();
        world.Restore(world.Save());
        Check(world.Get<Scout>(scout) is { Speed: 7, SpeedOfBase: 0 });
    }

    public static void WhatIsTransientInOneWorldIsRolledBackInAnother()
    {
        using World preview = new(), world = new();
        preview.MarkTransient<Health>();
        Entity knight = world.Spawn(new Health());
        using Snapshot snapshot = world.TakeSnapshot();
        world.Get<Health>(knight).Hp = 0;
        world.RollBack(snapshot);
        Check(world.Get<Health>(knight).Hp == 10);
    }

    public static void CallbacksAndFunctionsCarryData()
    {
        using var world = new World();
        var log = new List<string>();
        world.DefineHandler("say", call => log.Add(call.Data<string>()));
        world.OnRemove<Health>(call => log.Add(call.Cause));
        Entity orc = world.Spawn(new Health());
        world.After(orc, 1, "say", "boom");
        Token listener = world.On(orc, "hit", new Reaction(call => call.World.Get<Health>(call.Subject).Hp -= call.Data<Health>().Hp));
        world.AddFunction("twice", 1, call => call.Return(call.Data<List<int>>().Select(it => 2 * it).ToArray()));
        world.RunScript("test.lua", "function strike(foe, word) foe:emit('hit', { Hp = twice { 1, 2 }[2] }) return word .. '!' end");
        Check(world.Call<string>("strike", orc, "ow") == "ow!" && world.Get<Health>(orc).Hp == 6);
        Check(world.Cancel(listener) && !world.IsActive(listener));
        world.Restore(world.Save());
        world.Step(1);
        world.Despawn(orc);
        Check(log.SequenceEqual(["restore", "boom", "despawn"]));
    }

    public static void TiesEndWithTheirEntities()
    {
        using var world = new World(seed: 1);
        world.DefineRelation("SummonedBy", despawnsSources: true);
        var (witch, hat, rat, book) = (world.SpawnAs("witch"), world.Spawn(), world.Spawn(), world.Spawn());
        world.SetParent(hat, witch);
        world.Link(rat, "SummonedBy", witch);
        world.Hold(witch, book);
        Check(world.GetParent(hat) == witch && world.GetChildren(witch)[0] == hat && world.Find(world.GetUid(rat)) == rat);
        Check(world.GetLinks(rat, "SummonedBy")[0] == witch && world.GetLinkedBy(witch, "SummonedBy")[0] == rat);
        using (Strong strong = world.Share(book))
        {
            world.Despawn(witch);
            world.Step(1);
            Check(world.Count == 1 && world.IsAlive(strong.Entity));
        }
        world.Step(1);
        Check(world.Count == 0);
    }

    public static void TheInspectorShowsAndEditsFields()
    {
        using var world = new World();
        Entity orc = world.Spawn(new Position(0.1f, 0));
        var address = new Uri(world.OpenInspector());
        using var client = new HttpClient(new HttpClientHandler { UseProxy = false });
        client.DefaultRequestHeaders.Add("Origin", address.GetLeftPart(UriPartial.Authority));

        JsonNode Ask(string question)
        {
            using var body = new StringContent(question);
            Task<HttpResponseMessage> answer = client.PostAsync(new Uri(address, "ask"), body);
            while (!answer.Wait(1))
            {
                Check(world.ServeInspector());
            }
            return JsonNode.Parse(answer.Result.EnsureSuccessStatusCode().Content.ReadAsStream())!;
        }
        JsonNode card = Ask($$"""{ "ask": "values", "entity": "{{orc}}", "take": 9 }""")[0]!;
        Check($"{card["name"]}.{card["fields"]![0]!["path"]} = {card["fields"]![0]!["text"]}" == "Position.X = 0.1");
        Ask($$"""{ "ask": "edit", "entity": "{{orc}}", "subject": "{{card["id"]}}", "path": "Y", "text": "5" }""");
        Check(world.Get<Position>(orc).Y == 5);
    }

    public static void NothingIsUsedThatAheadOfTimeCompilersRefuse()
    {
        Assembly library = typeof(World).Assembly;
        using var file = new PEReader(File.OpenRead(library.Location));
        MetadataReader metadata = file.GetMetadataReader();
        var namespaces = metadata.TypeReferences.Select(it => metadata.GetString(metadata.GetTypeReference(it).Namespace));
        var members = metadata.MemberReferences.Select(it => metadata.GetString(metadata.GetMemberReference(it).Name)).ToList();
        Check(members.Contains("GetFunctionPointerForDelegate"));
        Check(!namespaces.Intersect(["System.Reflection.Emit", "System.Linq.Expressions", "Microsoft.CSharp.RuntimeBinder"]).Any());
        Check(!members.Intersect(["MakeGenericType", "MakeGenericMethod", "MakeArrayType", "CreateDelegate", "SizeOf"]).Any());

        // Native code can call only a method that is static and marked.
        const BindingFlags Static = BindingFlags.Static | BindingFlags.NonPublic;
        var entries = library.GetTypes().Where(it => !it.IsGenericType).SelectMany(it => it.GetFields(Static))
            .Where(it => it.FieldType.IsDefined(typeof(UnmanagedFunctionPointerAttribute)))
            .Select(it => ((Delegate)it.GetValue(null)!).Method).ToList();
        Check(entries.Count > 0);
        Check(entries.All(it => it.IsStatic && it.CustomAttributes.Any(mark => mark.AttributeType.Name == "MonoPInvokeCallbackAttribute")));
    }

    public static void EveryFunctionIsInTheLibrary() => Marshal.PrelinkAll(typeof(World).Assembly.GetType("Undangle.Native", true)!);

    private static World WithSquadTypes()
    {
        var world = new World();
        world.Register<Health>();
        world.Register<Frozen>();
        world.Register<Label>();
        world.Register<Squad>();
        return world;
    }

    private static void CheckSquad(World world)
    {
        Squad squad = world.Get<Squad>(world.Refer("red"));
        Entity medic = squad.Members.Single();
        Check(squad is { Name: "red", Rank: Rank.Captain, Letter: 'A', Cache: 7, Camp: { X: 3, Y: 4 }, Order.Steps: [{ Word: "left" }] });
        Check(squad.Ally.Value is { IsReady: true, Name: null, Ally.IsValid: false } && squad.Route.Single() == new Vector2(1, 2));
        Check(squad.Medic.Value == world.Get<Health>(medic) && world.Has<Frozen>(medic) && world.Get<Label>(medic).Text == "héros");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference[] SpawnAndEnd(World world)
    {
        Health[] all = [new(), new(), new(), new()];
        Entity orc = world.Spawn(all[0]);
        world.Add(orc, all[1]);
        world.Emit(orc, "hit", all[2]);
        world.Despawn(orc);
        Throws("was despawned", () => world.Add(orc, all[3]));
        return [.. all.Select(it => new WeakReference(it))];
    }

    private static int NextLine([CallerLineNumber] int line = 0) => line + 1;

    private static void Check(bool holds, [CallerArgumentExpression(nameof(holds))] string what = "")
    {
        if (!holds)
        {
            throw new InvalidOperationException(what);
        }
    }

    private static void Throws(string words, Action work)
    {
        string message = "it has not thrown";
        try
        {
            work();
        }
        catch (UndangleException error)
        {
            message = error.Message;
        }
        Check(message.Contains(words, StringComparison.Ordinal), message);
    }
}
