using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using static Undangle.Interop;
using static Undangle.Native;

namespace Undangle;

/// <summary>
/// Entities, their components, and the systems and scripts that run on them. Any struct or class is a
/// component. One thread at a time may use a world.
/// </summary>
public sealed unsafe partial class World : IDisposable
{
    private readonly WorldHandle world;
    private readonly Dictionary<Type, Query> queriesOfOne = [];
    private readonly Stack<OpenLoop> spareLoops = new();
    private readonly List<OpenLoop> openLoops = [];

    /// <summary>An empty world. With a seed it is repeatable: the same inputs give the same game.</summary>
    public World(ulong? seed = null)
    {
        ulong value = seed ?? 0;
        undangle_new_world(seed.HasValue ? &value : null, out world).Check();
    }

    /// <summary>The number of living entities.</summary>
    public int Count
    {
        get
        {
            undangle_count(world, out nuint count).Check();
            return (int)count;
        }
    }

    /// <summary>Frees the world. Every handle into it then throws. It fails inside a loop or a callback.</summary>
    public void Dispose()
    {
        if (openLoops.Count > 0)
        {
            throw new UndangleException(Status.Invalid, "a world cannot be disposed of inside a loop");
        }
        if (undangle_free_world(world) is var status and not Status.Dead)
        {
            status.Check();
        }
    }

    /// <summary>Makes an entity. Inside a loop it is alive at once, and gets its components when the loop ends.</summary>
    public Entity Spawn() => SpawnAll(null, 0);

    /// <inheritdoc cref="Spawn()"/>
    public Entity Spawn<T1>(T1 first)
    {
        Layout<T1>.NotNull(first);
        IntPtr* boxes = stackalloc IntPtr[1];
        Data* list = stackalloc[] { Give(&first, boxes) };
        return SpawnAll(list, 1);
    }

    /// <inheritdoc cref="Spawn()"/>
    public Entity Spawn<T1, T2>(T1 first, T2 second)
    {
        _ = (Layout<T1>.NotNull(first), Layout<T2>.NotNull(second));
        IntPtr* boxes = stackalloc IntPtr[2];
        Data* list = stackalloc[] { Give(&first, boxes), Give(&second, boxes + 1) };
        return SpawnAll(list, 2);
    }

    /// <inheritdoc cref="Spawn()"/>
    public Entity Spawn<T1, T2, T3>(T1 first, T2 second, T3 third)
    {
        _ = (Layout<T1>.NotNull(first), Layout<T2>.NotNull(second), Layout<T3>.NotNull(third));
        IntPtr* boxes = stackalloc IntPtr[3];
        Data* list = stackalloc[] { Give(&first, boxes), Give(&second, boxes + 1), Give(&third, boxes + 2) };
        return SpawnAll(list, 3);
    }

    /// <summary>Makes an entity under a chosen id such as "player". If that has lived before, it is the same entity again.</summary>
    public Entity SpawnAs(string uid)
    {
        undangle_spawn_as(world, Utf8(uid), null, 0, out Entity entity).Check();
        return entity;
    }

    /// <summary>Ends an entity and its children; inside a loop, when that ends. References to them then blame this line.</summary>
    public void Despawn(Entity entity, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0) =>
        undangle_despawn(world, entity, Interop.Site(file, line)).Check();

    /// <summary>Whether a handle reaches an entity.</summary>
    public bool IsAlive(Entity entity) => undangle_is_alive(world, entity) != 0;

    /// <summary>Names an entity. Errors quote the name, also after its death.</summary>
    public void SetName(Entity entity, string name) => undangle_set_name(world, entity, Utf8(name)).Check();

    /// <summary>An entity's name, if it has one.</summary>
    public string? GetName(Entity entity)
    {
        undangle_name(world, entity, out Text name).Check();
        return name.ToManaged();
    }

    /// <summary>An entity's lasting id, a UUID that is the same after a save in any process.</summary>
    public string GetUid(Entity entity)
    {
        undangle_uid(world, entity, out Text uid).Check();
        return uid.ToManaged()!;
    }

    /// <summary>The living entity that has this UUID or chosen id, or else the null one.</summary>
    public Entity Find(string uid)
    {
        undangle_find(world, Utf8(uid), out Entity entity).Check();
        return entity;
    }

    /// <summary>The handle of a chosen id, also before that is spawned. It stays the same through every restore.</summary>
    public Entity Refer(string uid)
    {
        undangle_refer(world, Utf8(uid), out Entity entity).Check();
        return entity;
    }

    /// <summary>Adds a component, or overwrites the one that is there; inside a loop, when that ends.</summary>
    public void Add<T>(Entity entity, T component)
    {
        Layout<T>.NotNull(component);
        IntPtr box;
        Data data = Give(&component, &box);
        undangle_add(world, entity, &data, 1).Check();
    }

    /// <summary>Removes a component, and says whether it was there; inside a loop, when that ends.</summary>
    public bool Remove<T>(Entity entity, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0)
    {
        undangle_remove(world, entity, Layout<T>.Instance.Id, Interop.Site(file, line), out byte wasThere).Check();
        return wasThere != 0;
    }

    /// <summary>
    /// An entity's component: the object of a class, or a copy of a struct, since a <c>ref</c> would dangle
    /// once values move. If there is none, the exception says why.
    /// </summary>
    public T Get<T>(Entity entity) => Layout<T>.At(AddressOf<T>(entity, Layout<T>.UseOfGet));

    /// <summary>Overwrites a component that an entity has, at once.</summary>
    public void Set<T>(Entity entity, T component) => Layout<T>.At(AddressOf<T>(entity, Write)) = Layout<T>.NotNull(component);

    /// <summary>As <see cref="Get"/>, and says whether there is one.</summary>
    public bool TryGet<T>(Entity entity, [MaybeNullWhen(false)] out T component)
    {
        void* found = undangle_try_get(world, entity, Layout<T>.Instance.Term(Layout<T>.UseOfGet));
        component = found != null ? Layout<T>.At(found) : default;
        return found != null;
    }

    /// <summary>Whether an entity is alive and has a component.</summary>
    public bool Has<T>(Entity entity) => undangle_try_get(world, entity, Layout<T>.Instance.Term(Read)) != null;

    /// <summary>A reference to the instance that an entity has now, which can be kept for any time.</summary>
    public Ref<T> GetRef<T>(Entity entity)
    {
        undangle_reference(world, entity, Layout<T>.Instance.Id, out Reference reference).Check();
        return new Ref<T>(reference);
    }

    /// <summary>A query to add components and tests to. It needs at least one component that it requires.</summary>
    public Query Query() => new(this, [], []);

    /// <summary>A loop over every instance of one component: <c>foreach (ref var health in world.Each&lt;Health&gt;())</c>.</summary>
    public Query.Values<T> Each<T>()
    {
        if (!queriesOfOne.TryGetValue(typeof(T), out Query query))
        {
            queriesOfOne[typeof(T)] = query = Query().With<T>();
        }
        return query.Each<T>();
    }

    internal OpenLoop BeginLoop(Term[] terms, out Loop loop)
    {
        fixed (Term* first = terms)
        {
            undangle_begin_loop(world, first, (nuint)terms.Length, out loop).Check();
        }
        OpenLoop open = spareLoops.Count > 0 ? spareLoops.Pop() : new OpenLoop();
        open.Number = loop.Number;
        openLoops.Add(open);
        return open;
    }

    internal void EndLoop(OpenLoop open, in Loop loop)
    {
        if (open.Number == loop.Number)
        {
            Retire(open);
            undangle_end_loop(world, loop).Check();
        }
    }

    /// <summary>Has the rows of every loop throw, as they must once a callback that has left any open returns.</summary>
    internal void RetireLoops()
    {
        while (openLoops.Count > 0)
        {
            Retire(openLoops[^1]);
        }
    }

    private void Retire(OpenLoop open)
    {
        open.Number = ulong.MaxValue;
        openLoops.Remove(open);
        spareLoops.Push(open);
    }

    private static Data Give<T>(T* component, IntPtr* box) => Layout<T>.Instance.Give(component, box);

    private Entity SpawnAll(Data* components, nuint count)
    {
        undangle_spawn(world, components, count, out Entity entity).Check();
        return entity;
    }

    private void* AddressOf<T>(Entity entity, uint use)
    {
        undangle_get(world, entity, Layout<T>.Instance.Term(use), out void* value).Check();
        return value;
    }
}
