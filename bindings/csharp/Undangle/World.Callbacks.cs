using System;
using System.Runtime.CompilerServices;
using static Undangle.Interop;
using static Undangle.Native;

namespace Undangle;

// Timers, events and hooks.
public sealed unsafe partial class World
{
    /// <summary>Gives a callback a name, for timers and listeners, also those of scripts.</summary>
    public void DefineHandler(string name, Action<Invocation> callback) => undangle_define_handler(world, Utf8(name), Give(callback)).Check();

    /// <summary>Reacts once, after some seconds of game time, with a copy of the data. The timer ends with its owner.</summary>
    public Token After(Entity owner, double seconds, Reaction reaction, object? data = null, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0)
    {
        using var lent = new Lent(data);
        undangle_after(world, owner, seconds, Give(reaction, file, line), lent.Data, out Token token).Check();
        return token;
    }

    /// <summary>As <see cref="After"/>, once for each period that passes.</summary>
    public Token Every(Entity owner, double period, Reaction reaction, object? data = null, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0)
    {
        using var lent = new Lent(data);
        undangle_every(world, owner, period, Give(reaction, file, line), lent.Data, out Token token).Check();
        return token;
    }

    /// <summary>Listens for an event on a source, for as long as both it and the owner live.</summary>
    public Token Watch(Entity owner, Entity source, string name, Reaction reaction, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0)
    {
        undangle_listen(world, owner, source, Utf8(name), Give(reaction, file, line), out Token token).Check();
        return token;
    }

    /// <summary>Listens for an event on an entity or the world, which also owns the listener.</summary>
    public Token On(Entity source, string name, Reaction reaction, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0) =>
        Watch(source, source, name, reaction, file, line);

    /// <summary>Listens for an event on every entity.</summary>
    public Token OnAny(string name, Reaction reaction, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0)
    {
        undangle_on_any(world, Utf8(name), Give(reaction, file, line), out Token token).Check();
        return token;
    }

    /// <summary>Calls the listeners, also those of scripts, with a copy of the data; inside a loop, when that ends.</summary>
    public void Emit(Entity source, string name, object? data = null)
    {
        using var lent = new Lent(data);
        undangle_emit(world, source, Utf8(name), lent.Data).Check();
    }

    /// <summary>Calls a hook for each new instance of a component.</summary>
    public Token OnAdd<T>(Action<Invocation> hook, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0) =>
        AddHook(Layout<T>.Instance.Id, false, hook, Interop.Site(file, line));

    /// <summary>Calls a hook just before each instance of a component goes.</summary>
    public Token OnRemove<T>(Action<Invocation> hook, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0) =>
        AddHook(Layout<T>.Instance.Id, true, hook, Interop.Site(file, line));

    /// <summary>Whether a timer, listener or hook can still run.</summary>
    public bool IsActive(Token token) => undangle_is_active(world, token) != 0;

    /// <summary>Ends a timer, listener or hook, and says whether it was still active.</summary>
    public bool Cancel(Token token)
    {
        undangle_cancel(world, token, out byte wasActive).Check();
        return wasActive != 0;
    }

    /// <summary>Has saves leave a timer or a listener out.</summary>
    public void MarkTransient(Token token) => undangle_mark_callback_transient(world, token).Check();

    /// <summary>Runs a job once no tick, callback or loop is in progress. This is how a system saves.</summary>
    public void Defer(Action job) => undangle_defer(world, Give(_ => job())).Check();

    private Token AddHook(uint type, bool isForRemoval, Action<Invocation> hook, Site site)
    {
        undangle_add_hook(world, type, Byte(isForRemoval), Give(hook), site, out Token token).Check();
        return token;
    }

    private ActionInfo Give(Reaction reaction, string file, int line) => new()
    {
        Handler = reaction.Handler != null ? Intern(reaction.Handler) : null,
        Site = Interop.Site(file, line),
        Callback = reaction.Callback != null ? Give(reaction.Callback) : default,
    };
}
