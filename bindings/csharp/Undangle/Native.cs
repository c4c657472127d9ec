using System;
using System.Runtime.InteropServices;

namespace Undangle;

/// <summary>The C API, as <c>undangle.h</c> declares and explains it. A string is its bytes with a zero.</summary>
internal static unsafe class Native
{
    private const string Library = "undangle_c";
    private const CallingConvention Cdecl = CallingConvention.Cdecl;

    public const uint Read = 0, Write = 1, Without = 2;
    public const uint Bool = 1, I8 = 2, I16 = 3, I32 = 4, I64 = 5, U8 = 6, U16 = 7, U32 = 8, U64 = 9;
    public const uint F32 = 10, F64 = 11, EntityType = 12, TextType = 13;

    // The library writes or reads every field of these.
#pragma warning disable CS0649
    public struct WorldHandle { public ulong Bits; }
    public struct Handle { public ulong Bits; }
    public struct Text { public byte* Data; public nuint Length; }
    public struct Site { public byte* File; public uint Line; }
    public struct Term { public uint Type, Usage; public nuint Size; }
    public struct Data { public uint Type; public void* Value; public nuint Size; }
    public struct Reference { public WorldHandle World; public Entity Entity; public uint Instance, Component; }
    public struct Entities { public Entity* Items; public nuint Count; }
    public struct Batch { public Entity* Entities; public nuint Count; public void** Columns; }
    public struct Loop { public Batch* Batches; public nuint Count; public ulong Number; }
    public struct Time { public ulong Tick; public double Seconds, Dt; }
    public struct Call { public WorldHandle World; public Entity Subject, Source; public Text Text; }
    public struct Callback { public IntPtr Function, Context, Free; }
    public struct ActionInfo { public byte* Handler; public Callback Callback; public Site Site; }
    public struct SystemInfo { public byte* Name; public Callback Run, Init; public byte* After, Before; }
    public struct Access { public nuint* Path; public nuint Depth; public void* Leaf; public byte IsWrite; }
    public struct Field { public byte* Name; public uint Type; public nuint Offset, Size; }
    public struct TypeInfo { public byte* Name; public nuint Size, Alignment; public IntPtr Destroy, Construct, Accessor, Context; }
#pragma warning restore CS0649

    [UnmanagedFunctionPointer(Cdecl)] public delegate Status Function(IntPtr context, Call* call);
    [UnmanagedFunctionPointer(Cdecl)] public delegate void Free(IntPtr value);
    [UnmanagedFunctionPointer(Cdecl)] public delegate Status Construct(IntPtr context, void* value);
    [UnmanagedFunctionPointer(Cdecl)] public delegate Status Copy(IntPtr context, void* to, void* from);
    [UnmanagedFunctionPointer(Cdecl)] public delegate Status Accessor(IntPtr context, void* value, Access* access);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern byte* undangle_last_error();
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_fail(Status status, byte[] message);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_define_type(TypeInfo* info, out uint type);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_describe(uint type, Field[] fields, nuint count, byte hasHiddenFields);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_describe_as(uint type, uint shown);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern uint undangle_ref_type(uint target);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern uint undangle_list_type(uint element);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern uint undangle_optional_type(uint content);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_new_world(ulong* seed, out WorldHandle world);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_free_world(WorldHandle world);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_step(WorldHandle world, double dt);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_time(WorldHandle world, out Time time);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_random(WorldHandle world, out double number);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_add_system(WorldHandle world, SystemInfo system);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_remove_system(WorldHandle world, byte[] name, out byte wasThere);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_set_strict(WorldHandle world, byte isStrict);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_take_report(WorldHandle world, out Text report);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_set_log(WorldHandle world, Channel channel, Callback log);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_spawn(WorldHandle world, Data* components, nuint count, out Entity entity);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_spawn_as(WorldHandle world, byte[] uid, Data* components, nuint count, out Entity entity);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_despawn(WorldHandle world, Entity entity, Site site);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern byte undangle_is_alive(WorldHandle world, Entity entity);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_count(WorldHandle world, out nuint count);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_set_name(WorldHandle world, Entity entity, byte[] name);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_name(WorldHandle world, Entity entity, out Text name);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_uid(WorldHandle world, Entity entity, out Text uid);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_find(WorldHandle world, byte[] uid, out Entity entity);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_refer(WorldHandle world, byte[] uid, out Entity entity);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_register(WorldHandle world, uint type);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_register_cloned(WorldHandle world, uint type, IntPtr copy);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_mark_transient(WorldHandle world, uint type);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_add(WorldHandle world, Entity entity, Data* components, nuint count);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_remove(WorldHandle world, Entity entity, uint type, Site site, out byte wasThere);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void* undangle_try_get(WorldHandle world, Entity entity, Term term);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_get(WorldHandle world, Entity entity, Term term, out void* value);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_reference(WorldHandle world, Entity entity, uint type, out Reference reference);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern void* undangle_try_follow(in Reference reference, Term term);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_follow(in Reference reference, Term term, out void* value);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_begin_loop(WorldHandle world, Term* terms, nuint count, out Loop loop);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_end_loop(WorldHandle world, in Loop loop);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_set_parent(WorldHandle world, Entity child, Entity parent);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_parent(WorldHandle world, Entity child, out Entity parent);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_children(WorldHandle world, Entity parent, out Entities children);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_define_relation(WorldHandle world, byte[] name, byte despawnsSources);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_link(WorldHandle world, Entity source, byte[] relation, Entity target);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_unlink(WorldHandle world, Entity source, byte[] relation, Entity target, out byte wasThere);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_links(WorldHandle world, Entity source, byte[] relation, out Entities targets);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_linked_by(WorldHandle world, Entity target, byte[] relation, out Entities sources);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_hold(WorldHandle world, Entity holder, Entity target);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_release(WorldHandle world, Entity holder, Entity target, out byte wasThere);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_share(WorldHandle world, Entity entity, out Handle strong);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_free_strong(Handle strong);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_define_handler(WorldHandle world, byte[] name, Callback callback);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_after(WorldHandle world, Entity owner, double seconds, ActionInfo action, Data data, out Token token);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_every(WorldHandle world, Entity owner, double period, ActionInfo action, Data data, out Token token);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_listen(WorldHandle world, Entity owner, Entity source, byte[] name, ActionInfo action, out Token token);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_on_any(WorldHandle world, byte[] name, ActionInfo action, out Token token);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_emit(WorldHandle world, Entity source, byte[] name, Data data);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_add_hook(WorldHandle world, uint type, byte isForRemoval, Callback hook, Site site, out Token token);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern byte undangle_is_active(WorldHandle world, Token token);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_cancel(WorldHandle world, Token token, out byte wasActive);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_mark_callback_transient(WorldHandle world, Token token);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_defer(WorldHandle world, Callback job);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_read(WorldHandle world, nuint position, Data data);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_return(WorldHandle world, Data data);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_save(WorldHandle world, out Text bytes);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_restore(WorldHandle world, Text bytes, Site site);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_save_file(WorldHandle world, byte[] path);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_restore_file(WorldHandle world, byte[] path, Site site);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_add_rename(WorldHandle world, uint version, byte[] component, byte[]? field, byte[]? newName);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_checksum(WorldHandle world, out ulong checksum);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_snapshot(WorldHandle world, out Handle snapshot);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_roll_back(WorldHandle world, Handle snapshot, Site site);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_free_snapshot(Handle snapshot);

    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_limit_scripts(WorldHandle world, double seconds, nuint bytes);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_load_scripts(WorldHandle world, byte[] path);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_reload_scripts(WorldHandle world);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_run_script(WorldHandle world, byte[] name, Text source);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_write_definitions(WorldHandle world, byte[] folder);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_add_function(WorldHandle world, byte[] name, nuint arity, Callback function);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_call(WorldHandle world, byte[] name, Data* arguments, nuint count, Data result);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_open_inspector(WorldHandle world, ushort port, out Text address);
    [DllImport(Library, CallingConvention = Cdecl)]
    public static extern Status undangle_serve_inspector(WorldHandle world, out byte mayTick);
}

/// <summary>Has an ahead-of-time compiler make the entry by which native code calls a method. It is found by its name.</summary>
[AttributeUsage(AttributeTargets.Method)]
internal sealed class MonoPInvokeCallbackAttribute(Type signature) : Attribute
{
    public Type Signature { get; } = signature;
}
