// Three missiles chase a ship that two are enough for. The game is saved while they fly.

using System;
using Undangle;

using (var first = SetUp())
{
    first.Emit(Entity.TheWorld, "new_game");
    PlayUntil(first, 6);
    first.SaveFile("missiles.sav");
}
using var world = SetUp();
world.RestoreFile("missiles.sav");
Console.WriteLine($"saved on tick {world.Tick}, and restored into a new world");
PlayUntil(world, 20);

static World SetUp()
{
    var world = new World();
    world.SetStrict(true);
    world.SetLog(Channel.Prints, Console.Write);
    world.Register<Health>();
    world.Register<Missile>();
    world.AddSystem(new Flight());
    world.LoadScripts("main.lua");
    return world;
}

static void PlayUntil(World world, ulong tick)
{
    while (world.Tick < tick)
    {
        world.Step(0.25);
    }
}

// Scripts know the fields by their names here.
public sealed class Health
{
    public int hp;
}

public struct Missile
{
    public Ref<Health> target;
    public float distance;
}

public struct Hit
{
    public int damage;
}

internal sealed class Flight : ISystem
{
    private const float Speed = 10;
    private const int Damage = 10;

    private Query missiles = null!;

    public void Init(World world) => missiles = world.Query().With<Missile>();

    public void Run(World world)
    {
        foreach (var row in missiles)
        {
            try
            {
                Fly(world, row.Entity, ref row.Get<Missile>());
            }
            catch (UndangleException error)
            {
                Console.WriteLine($"tick {world.Tick}: {world.GetName(row.Entity)} is lost: {error.Message}");
                world.Despawn(row.Entity);
            }
        }
    }

    private static void Fly(World world, Entity entity, ref Missile missile)
    {
        Health health = missile.target.Value;
        missile.distance -= Speed * (float)world.Dt;
        if (missile.distance > 0)
        {
            return;
        }
        health.hp -= Damage;
        world.Emit(missile.target.Entity, "hit", new Hit { damage = Damage });
        if (health.hp <= 0)
        {
            world.Despawn(missile.target.Entity);
        }
        world.Despawn(entity);
    }
}
