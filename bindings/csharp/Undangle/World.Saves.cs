using System;
using System.Runtime.CompilerServices;
using static Undangle.Interop;
using static Undangle.Native;

namespace Undangle;

// Saves and snapshots.
public sealed unsafe partial class World
{
    /// <summary>
    /// Makes a component known to scripts and to restores. Its first use does that too, so this is for the
    /// types that a new world meets first in a script or a save.
    /// </summary>
    public void Register<T>() => undangle_register(world, Layout<T>.Instance.Id).Check();

    /// <summary>Says that a component is no part of the game's state. Saves leave it out, and snapshots share its object.</summary>
    public void MarkTransient<T>()
    {
        undangle_mark_transient(world, Layout<T>.Instance.Id).Check();
        if (Layout<T>.Instance.IsBoxed)
        {
            undangle_register_cloned(world, Layout<T>.Instance.Id, Layout.SharerAddress).Check();
        }
    }

    /// <summary>The whole game, with its scripts. It fails inside a tick or a callback; see <see cref="Defer"/>.</summary>
    public byte[] Save()
    {
        undangle_save(world, out Text bytes).Check();
        return new ReadOnlySpan<byte>(bytes.Data, checked((int)bytes.Length)).ToArray();
    }

    /// <summary>As <see cref="Save"/>, to a file. A full disk or a crash leaves an earlier file of that name whole.</summary>
    public void SaveFile(string path) => undangle_save_file(world, Utf8(path)).Check();

    /// <summary>
    /// Replaces the whole game with a save's, or fails and changes nothing. After this world's own save, the
    /// handles that are kept outside are good again too.
    /// </summary>
    public void Restore(ReadOnlySpan<byte> save, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0)
    {
        fixed (byte* first = save)
        {
            undangle_restore(world, new Text { Data = first, Length = (nuint)save.Length }, Interop.Site(file, line)).Check();
        }
    }

    /// <summary>As <see cref="Restore"/>, from a file.</summary>
    public void RestoreFile(string path, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0) =>
        undangle_restore_file(world, Utf8(path), Interop.Site(file, line)).Check();

    /// <summary>
    /// Has the saves from before a version of the game, which counts from 1, call a component or its field by a
    /// new name. If that is null, it is dropped.
    /// </summary>
    public void AddRename(uint version, string component, string? field, string? newName) =>
        undangle_add_rename(world, version, Utf8(component), OptionalUtf8(field), OptionalUtf8(newName)).Check();

    /// <summary>A hash of all that a save would hold, which is equal for equal games.</summary>
    public ulong Checksum()
    {
        undangle_checksum(world, out ulong checksum).Check();
        return checksum;
    }

    /// <summary>Copies the state that a save would hold, for <see cref="RollBack"/>.</summary>
    public Snapshot TakeSnapshot()
    {
        undangle_snapshot(world, out Handle snapshot).Check();
        return new Snapshot(snapshot);
    }

    /// <summary>Goes back to one of this world's snapshots. Its entities have the very handles that they had.</summary>
    public void RollBack(Snapshot snapshot, [CallerFilePath] string file = "", [CallerLineNumber] int line = 0) =>
        undangle_roll_back(world, snapshot.Handle, Interop.Site(file, line)).Check();
}
