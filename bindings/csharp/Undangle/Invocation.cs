using System;
using System.Runtime.InteropServices;

namespace Undangle;

/// <summary>What a timer, a listener, a hook or a function is called with.</summary>
public readonly struct Invocation
{
    private readonly Native.WorldHandle handle;

    internal Invocation(World world, in Native.Call call) =>
        (World, handle, Subject, Source, Cause) = (world, call.World, call.Subject, call.Source, call.Text.ToManaged()!);

    /// <summary>The world that calls.</summary>
    public World World { get; }

    /// <summary>The owner of a timer or a listener; the entity of a hook, or of a listener on any entity.</summary>
    public Entity Subject { get; }

    /// <summary>What the event was emitted on, for a listener.</summary>
    public Entity Source { get; }

    /// <summary>A hook's cause, such as "add", "remove", "despawn" or "restore".</summary>
    public string Cause { get; }

    /// <summary>A copy of the event's data or the timer's; or of a function's argument at a position from 0.</summary>
    public T Data<T>(int position = 0)
    {
        using var result = Lent.ForResult(typeof(T));
        Native.undangle_read(handle, checked((nuint)position), result.Data).Check();
        return (T)result.Value!;
    }

    /// <summary>Gives the script that has called a function a copy of its result.</summary>
    public void Return(object? result)
    {
        using var lent = new Lent(result);
        Native.undangle_return(handle, lent.Data).Check();
    }
}

/// <summary>
/// What a timer or a listener runs: a callback, or the name of a handler. A save can hold a name and its
/// data, and fails on a callback that belongs to an entity or was given during play.
/// </summary>
public readonly struct Reaction
{
    /// <summary>Runs a callback.</summary>
    public Reaction(Action<Invocation> callback) => Callback = callback;

    private Reaction(string handler) => Handler = handler;

    internal Action<Invocation>? Callback { get; }

    internal string? Handler { get; }

    /// <summary>Runs the handler of that name; see <see cref="World.DefineHandler"/>.</summary>
    public static implicit operator Reaction(string handler) => new(handler);
}

/// <summary>A delegate that native code keeps and calls.</summary>
internal sealed unsafe class Closure(World world, Action<Invocation> callback, bool isLog)
{
    // Native code keeps the addresses of these, so they must outlive it.
    private static readonly Native.Function Invoker = Invoke;
    private static readonly Native.Free Freer = Free;

    /// <summary>Gives it to native code, which frees it.</summary>
    public Native.Callback Give() => new()
    {
        Function = Marshal.GetFunctionPointerForDelegate(Invoker),
        Context = Interop.Keep(this),
        Free = Marshal.GetFunctionPointerForDelegate(Freer),
    };

    private void Run(in Native.Call call)
    {
        try
        {
            callback(new Invocation(world, call));
        }
        finally
        {
            // No other callback can run inside a loop, so any that is open is its own.
            if (!isLog)
            {
                world.RetireLoops();
            }
        }
    }

    [MonoPInvokeCallback(typeof(Native.Function))]
    private static Status Invoke(IntPtr context, Native.Call* call)
    {
        try
        {
            ((Closure)Interop.Kept(context)).Run(*call);
            return Status.Ok;
        }
        catch (Exception error)
        {
            return Interop.Fail(error);
        }
    }

    [MonoPInvokeCallback(typeof(Native.Free))]
    private static void Free(IntPtr context) => GCHandle.FromIntPtr(context).Free();
}
