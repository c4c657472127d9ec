using System;
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Undangle;

/// <summary>How the values of one type lie in native memory, and that type's id in the C API.</summary>
internal abstract unsafe class Layout
{
    // Native code keeps the addresses of these, so they must outlive it.
    private static readonly Native.Free Destroyer = Destroy;
    private static readonly Native.Construct Constructor = Construct;
    private static readonly Native.Accessor Accessor = Access;
    private static readonly Native.Copy Sharer = Share;

    private readonly Type type;
    private volatile Shape? shape;

    protected Layout(Type type, int size, bool isBoxed)
    {
        (this.type, Size, IsBoxed) = (type, (nuint)size, isBoxed);
        var info = new Native.TypeInfo
        {
            Name = Interop.Intern(Shape.NameOf(type)),
            Size = Size,
            Alignment = (nuint)Math.Min(size & -size, 16),
            Destroy = isBoxed ? Marshal.GetFunctionPointerForDelegate(Destroyer) : IntPtr.Zero,
            Construct = Marshal.GetFunctionPointerForDelegate(Constructor),
            Accessor = AccessorAddress,
            Context = Interop.Keep(this),
        };
        Native.undangle_define_type(&info, out uint id).Check();
        DeclaredId = id;
    }

    public static IntPtr AccessorAddress => Marshal.GetFunctionPointerForDelegate(Accessor);

    /// <summary>A function that copies a value by sharing its object.</summary>
    public static IntPtr SharerAddress => Marshal.GetFunctionPointerForDelegate(Sharer);

    /// <summary>Whether the collector must see the value, so that native memory holds only a handle to its box.</summary>
    public bool IsBoxed { get; }

    public nuint Size { get; }

    /// <summary>Its id, which may have no description yet. So types can refer to one another.</summary>
    public uint DeclaredId { get; }

    public uint Id => shape != null ? DeclaredId : Describe();

    public Native.Term Term(uint use) => new() { Type = Id, Usage = use, Size = Size };

    protected abstract object? Load(void* stored);

    protected abstract void Store(void* stored, object? value);

    /// <summary>Builds a value in memory that has none.</summary>
    protected abstract void Build(void* stored, object? value);

    private uint Describe()
    {
        lock (Shape.Gate)
        {
            if (shape == null)
            {
                Shape found = type == typeof(string) ? Shape.OfField(type) : Shape.Of(type);
                if (found is not OpaqueShape)
                {
                    Native.undangle_describe_as(DeclaredId, found.Id).Check();
                }
                shape = found;
            }
            return DeclaredId;
        }
    }

    [MonoPInvokeCallback(typeof(Native.Free))]
    private static void Destroy(IntPtr stored) => GCHandle.FromIntPtr(*(IntPtr*)stored).Free();

    [MonoPInvokeCallback(typeof(Native.Construct))]
    private static Status Construct(IntPtr context, void* stored)
    {
        try
        {
            var layout = (Layout)Interop.Kept(context);
            layout.Build(stored, layout.shape!.Default());
            return Status.Ok;
        }
        catch (Exception error)
        {
            return Interop.Fail(error);
        }
    }

    [MonoPInvokeCallback(typeof(Native.Copy))]
    private static Status Share(IntPtr context, void* to, void* from)
    {
        try
        {
            var layout = (Layout)Interop.Kept(context);
            layout.Build(to, layout.Load(from));
            return Status.Ok;
        }
        catch (Exception error)
        {
            return Interop.Fail(error);
        }
    }

    [MonoPInvokeCallback(typeof(Native.Accessor))]
    private static Status Access(IntPtr context, void* stored, Native.Access* access)
    {
        try
        {
            var layout = (Layout)Interop.Kept(context);
            object? value = layout.shape!.Access(layout.Load(stored), new Step(*access));
            if (access->IsWrite != 0)
            {
                layout.Store(stored, value);
            }
            return Status.Ok;
        }
        catch (Exception error)
        {
            return Interop.Fail(error);
        }
    }
}

/// <summary>The layout of the component <typeparamref name="T"/>; or, of <see cref="object"/>, that of any data.</summary>
internal sealed unsafe class Layout<T>(Type type) : Layout(type, HasReferences ? sizeof(IntPtr) : sizeof(T), HasReferences)
{
    public static readonly Layout<T> Instance = new(typeof(T));

    /// <summary>Whoever has the object of a class can change it.</summary>
    public static uint UseOfGet => HasReferences ? Native.Write : Native.Read;

    private static bool HasReferences => RuntimeHelpers.IsReferenceOrContainsReferences<T>();

    /// <summary>The value that native memory holds.</summary>
    public static ref T At(void* stored) =>
        ref HasReferences ? ref ((StrongBox<T>)Interop.Kept(*(IntPtr*)stored)).Value : ref *(T*)stored;

    /// <summary>The value in one row of a column.</summary>
    public static ref T At(void* column, nuint row) =>
        ref At((byte*)column + (row * (nuint)(HasReferences ? sizeof(IntPtr) : sizeof(T))));

    public static T NotNull(T value) => !HasReferences || value is not null
        ? value
        : throw new UndangleException(Status.Invalid, $"the {Shape.NameOf(typeof(T))} is null");

    /// <summary>Makes a value ready to be handed over. <paramref name="room"/> takes the handle of its box.</summary>
    public Native.Data Give(T* value, IntPtr* room)
    {
        var data = new Native.Data { Type = Id, Value = value, Size = Size };
        if (HasReferences)
        {
            *room = Interop.Keep(new StrongBox<T>(*value));
            data.Value = room;
        }
        return data;
    }

    protected override object? Load(void* stored) => At(stored);

    protected override void Store(void* stored, object? value) => At(stored) = (T)value!;

    protected override void Build(void* stored, object? value)
    {
        if (HasReferences)
        {
            *(IntPtr*)stored = Interop.Keep(new StrongBox<T>());
        }
        Store(stored, value);
    }
}

/// <summary>A value of any type that is lent to one call, as its data.</summary>
internal readonly unsafe struct Lent : IDisposable
{
    private static readonly ConcurrentDictionary<Type, Layout<object?>> Layouts = new();

    private readonly IntPtr* room;

    /// <summary>Lends a value, or no data for null.</summary>
    public Lent(object? value) : this(value?.GetType(), value) { }

    public Lent(Type? type, object? value)
    {
        if (type != null)
        {
            Layout<object?> layout = Layouts.GetOrAdd(type, shown => new Layout<object?>(shown));
            room = (IntPtr*)Marshal.AllocHGlobal(sizeof(IntPtr));
            Data = layout.Give(&value, room);
        }
    }

    public Native.Data Data { get; }

    /// <summary>The value, with whatever the call has written.</summary>
    public object? Value => Layout<object?>.At(room);

    /// <summary>Lends the default of a type, for a call to write over.</summary>
    public static Lent ForResult(Type type) => new(type, type == typeof(string) ? null : Shape.Of(type).Default());

    public void Dispose()
    {
        if (room != null)
        {
            GCHandle.FromIntPtr(*room).Free();
            Marshal.FreeHGlobal((IntPtr)room);
        }
    }
}
