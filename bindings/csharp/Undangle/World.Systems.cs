using System;
using System.Collections.Generic;
using System.Linq;
using static Undangle.Interop;
using static Undangle.Native;

namespace Undangle;

/// <summary>Code that runs every tick. What it throws is reported, and the other systems still run.</summary>
/// <remarks>Saves do not hold its fields, so keep the game's state in components.</remarks>
public interface ISystem
{
    /// <summary>Runs once, before its first tick. By then the systems that were added with it can be found.</summary>
    void Init(World world);

    /// <summary>Runs once each tick.</summary>
    void Run(World world);
}

/// <summary>What a log is given.</summary>
public enum Channel
{
    /// <summary>The first of each kind of failure that is reported. It goes to stderr at first.</summary>
    Reports,
    /// <summary>Warnings, which go to stderr at first.</summary>
    Warnings,
    /// <summary>What scripts print, with its newlines. It goes to stdout at first.</summary>
    Prints,
}

// Systems, time and reports.
public sealed unsafe partial class World
{
    private readonly List<(string Name, ISystem System)> systems = [];

    /// <summary>The number of ticks begun.</summary>
    public ulong Tick => Clock.Tick;

    /// <summary>Game time in seconds.</summary>
    public double Time => Clock.Seconds;

    /// <summary>The game time that the current or last tick has added.</summary>
    public double Dt => Clock.Dt;

    private Time Clock
    {
        get
        {
            undangle_time(world, out Time time).Check();
            return time;
        }
    }

    /// <summary>Runs one tick of <paramref name="dt"/> seconds: the timers that are due, then each system.</summary>
    public void Step(double dt) => undangle_step(world, dt).Check();

    /// <summary>A number from 0 up to but not including 1, from a generator that saves hold.</summary>
    public double Random()
    {
        undangle_random(world, out double number).Check();
        return number;
    }

    /// <summary>
    /// Adds a system, which runs after those added earlier unless it names others. Its name is that of its
    /// class unless one is given, and one of the same name is replaced.
    /// </summary>
    public void AddSystem(ISystem system, string? name = null, string? after = null, string? before = null)
    {
        name ??= Shape.NameOf(system.GetType());
        fixed (byte* own = Utf8(name), earlier = OptionalUtf8(after), later = OptionalUtf8(before))
        {
            var (run, init) = (Give(_ => system.Run(this)), Give(_ => system.Init(this)));
            undangle_add_system(world, new() { Name = own, Run = run, Init = init, After = earlier, Before = later }).Check();
        }
        systems.RemoveAll(it => it.Name == name);
        systems.Add((name, system));
    }

    /// <summary>Removes a system at once, and says whether it was there.</summary>
    public bool RemoveSystem(string name)
    {
        undangle_remove_system(world, Utf8(name), out byte wasThere).Check();
        systems.RemoveAll(it => it.Name == name);
        return wasThere != 0;
    }

    /// <summary>The first system that is a <typeparamref name="T"/>, which may be an interface.</summary>
    public T GetSystem<T>() where T : class => systems.Select(it => it.System).OfType<T>().FirstOrDefault()
        ?? throw new UndangleException(Status.Missing, $"no system is a {Shape.NameOf(typeof(T))}");

    /// <summary>Takes the failures of systems, callbacks and scripts so far, oldest first.</summary>
    public List<string> TakeReports()
    {
        var reports = new List<string>();
        while (true)
        {
            undangle_take_report(world, out Text next).Check();
            if (next.ToManaged() is not string report)
            {
                return reports;
            }
            reports.Add(report);
        }
    }

    /// <summary>In strict mode a failure that is reported also ends <see cref="Step"/>, which throws it.</summary>
    public void SetStrict(bool isStrict) => undangle_set_strict(world, Byte(isStrict)).Check();

    /// <summary>Sends a channel to a log, such as an engine's. That may not use the world.</summary>
    public void SetLog(Channel channel, Action<string> log) =>
        undangle_set_log(world, channel, new Closure(this, call => log(call.Cause), isLog: true).Give()).Check();

    private static byte[]? OptionalUtf8(string? text) => text == null ? null : Utf8(text);

    private Callback Give(Action<Invocation> callback) => new Closure(this, callback, isLog: false).Give();
}
