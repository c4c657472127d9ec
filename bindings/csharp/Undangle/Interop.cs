using System;
using System.Collections.Concurrent;
using System.Runtime.InteropServices;
using System.Text;

namespace Undangle;

/// <summary>How failures, text and lists cross to the C API and back.</summary>
internal static unsafe class Interop
{
    /// <summary>Refuses half a surrogate pair, which would otherwise change in silence.</summary>
    public static readonly Encoding StrictUtf8 = new UTF8Encoding(false, throwOnInvalidBytes: true);

    private static readonly ConcurrentDictionary<string, IntPtr> Interned = new();

    /// <summary>Throws the last error if a call has failed.</summary>
    public static void Check(this Status status)
    {
        if (status != Status.Ok)
        {
            throw new UndangleException(status, Marshal.PtrToStringUTF8((IntPtr)Native.undangle_last_error()));
        }
    }

    /// <summary>Turns an exception into the status that a callback returns.</summary>
    public static Status Fail(Exception error) => error is UndangleException own
        ? Native.undangle_fail(own.Status, Encoding.UTF8.GetBytes(own.Message + '\0'))
        : Native.undangle_fail(Status.Other, Encoding.UTF8.GetBytes($"{error}\0"));

    /// <summary>A string as C has it.</summary>
    public static byte[] Utf8(string text) => text is null || text.Contains('\0')
        ? throw new UndangleException(Status.Invalid, "a name or a path is null, or has a zero in it")
        : StrictUtf8.GetBytes(text + '\0');

    /// <summary>The same in memory that is never freed, for the names of files, types and fields.</summary>
    public static byte* Intern(string text) => (byte*)Interned.GetOrAdd(text, Marshal.StringToCoTaskMemUTF8);

    public static Native.Site Site(string file, int line) => new() { File = Intern(file), Line = (uint)line };

    public static byte Byte(bool flag) => flag ? (byte)1 : (byte)0;

    public static string? ToManaged(this Native.Text text) =>
        text.Data == null ? null : Encoding.UTF8.GetString(text.Data, checked((int)text.Length));

    public static Entity[] ToManaged(this Native.Entities list) =>
        new ReadOnlySpan<Entity>(list.Items, checked((int)list.Count)).ToArray();

    public static IntPtr Keep(object value) => GCHandle.ToIntPtr(GCHandle.Alloc(value));

    public static object Kept(IntPtr handle) => GCHandle.FromIntPtr(handle).Target;
}
