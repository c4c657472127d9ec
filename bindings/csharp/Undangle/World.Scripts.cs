using System;
using static Undangle.Interop;
using static Undangle.Native;

namespace Undangle;

// Scripts and the inspector.
public sealed unsafe partial class World
{
    /// <summary>Sets how long one call into scripts may take, and how many bytes they may hold; 0 is no limit.</summary>
    public void LimitScripts(double seconds, ulong bytes) => undangle_limit_scripts(world, seconds, checked((nuint)bytes)).Check();

    /// <summary>Runs a game's top level: a script, or a folder with <c>main.lua</c>.</summary>
    public void LoadScripts(string path) => undangle_load_scripts(world, Utf8(path)).Check();

    /// <summary>Reads that game again, and keeps what play has changed.</summary>
    public void ReloadScripts() => undangle_reload_scripts(world).Check();

    /// <summary>Runs source text as a top level. The name is the file that messages blame.</summary>
    public void RunScript(string name, string source)
    {
        byte[] bytes = StrictUtf8.GetBytes(source);
        fixed (byte* first = bytes)
        {
            undangle_run_script(world, Utf8(name), new Text { Data = first, Length = (nuint)bytes.Length }).Check();
        }
    }

    /// <summary>Writes the types of all that scripts can use into a folder, for an editor.</summary>
    public void WriteDefinitions(string folder) => undangle_write_definitions(world, Utf8(folder)).Check();

    /// <summary>Gives scripts a global function of up to so many arguments. What it throws is raised in the script.</summary>
    public void AddFunction(string name, int arity, Action<Invocation> function) =>
        undangle_add_function(world, Utf8(name), checked((nuint)arity), Give(function)).Check();

    /// <summary>Calls a global function of the scripts with copies of the arguments.</summary>
    public void Call(string name, params object?[] arguments) => Call(name, default(Data), arguments);

    /// <summary>Calls a global function of the scripts, and returns a copy of its result.</summary>
    public T Call<T>(string name, params object?[] arguments)
    {
        using var result = Lent.ForResult(typeof(T));
        Call(name, result.Data, arguments);
        return (T)result.Value!;
    }

    /// <summary>Serves the inspector on a port of 127.0.0.1, or on any if that is 0, and returns its address.</summary>
    public string OpenInspector(ushort port = 0)
    {
        undangle_open_inspector(world, port, out Text address).Check();
        return address.ToManaged()!;
    }

    /// <summary>Answers the inspector's page, and says whether the game may run its next tick.</summary>
    public bool ServeInspector()
    {
        undangle_serve_inspector(world, out byte mayTick).Check();
        return mayTick != 0;
    }

    private void Call(string name, Data result, object?[] arguments)
    {
        Lent[] lent = Array.ConvertAll(arguments, it => new Lent(it));
        try
        {
            fixed (Data* first = Array.ConvertAll(lent, it => it.Data))
            {
                undangle_call(world, Utf8(name), first, (nuint)lent.Length, result).Check();
            }
        }
        finally
        {
            Array.ForEach(lent, it => it.Dispose());
        }
    }
}
