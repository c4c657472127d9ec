using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Undangle;

/// <summary>What is left of the way to the part that the C API wants to read or to write.</summary>
internal readonly unsafe struct Step(Native.Access access)
{
    public bool IsThere => access.Depth == 0;

    public bool IsWrite => access.IsWrite != 0;

    public int Position => checked((int)*access.Path);

    public Step Next => new(access with { Path = access.Path + 1, Depth = access.Depth - 1 });

    public ref T Leaf<T>() where T : unmanaged => ref *(T*)access.Leaf;

    /// <summary>Reads or writes a leaf, and returns the value that the part is to have.</summary>
    public T Exchange<T>(T value) where T : unmanaged => IsWrite ? Leaf<T>() : Leaf<T>() = value;
}

/// <summary>
/// What scripts and saves see of a type. It is found by reflection on fields, and generates no code.
/// </summary>
internal abstract class Shape
{
    /// <summary>Held while types are described.</summary>
    public static readonly object Gate = new();

    private static readonly Dictionary<Type, Shape> Known = new()
    {
        [typeof(bool)] = new LeafShape<bool>(Native.Bool),
        [typeof(sbyte)] = new LeafShape<sbyte>(Native.I8),
        [typeof(short)] = new LeafShape<short>(Native.I16),
        [typeof(int)] = new LeafShape<int>(Native.I32),
        [typeof(long)] = new LeafShape<long>(Native.I64),
        [typeof(byte)] = new LeafShape<byte>(Native.U8),
        [typeof(ushort)] = new LeafShape<ushort>(Native.U16),
        [typeof(char)] = new LeafShape<char>(Native.U16),
        [typeof(uint)] = new LeafShape<uint>(Native.U32),
        [typeof(ulong)] = new LeafShape<ulong>(Native.U64),
        [typeof(float)] = new LeafShape<float>(Native.F32),
        [typeof(double)] = new LeafShape<double>(Native.F64),
        [typeof(Entity)] = new LeafShape<Entity>(Native.EntityType),
        [typeof(string)] = new TextShape(),
    };

    /// <summary>Its type in the C API.</summary>
    public abstract uint Id { get; }

    public static Shape Of(Type type)
    {
        lock (Gate)
        {
            if (!Known.TryGetValue(type, out Shape shape))
            {
                // It is listed before its fields are looked at, since it may be one of them.
                Known[type] = shape = Choose(type);
                (shape as StructShape)?.Describe();
            }
            return shape;
        }
    }

    /// <summary>The shape of a field or an element, which is optional if it can be null.</summary>
    public static Shape OfField(Type type) =>
        type.IsValueType || Of(type) is OpaqueShape ? Of(type) : new OptionalShape(Of(type));

    public static string NameOf(Type type) => type.IsGenericType
        ? $"{type.Name.Split('`')[0]}<{string.Join(", ", type.GetGenericArguments().Select(NameOf))}>"
        : type.Name;

    public abstract object? Default();

    /// <summary>Reads or writes a part of a value. After a write it returns what is to take the value's place.</summary>
    public abstract object? Access(object? value, Step step);

    /// <summary>Defines a type that only ever is a part of others.</summary>
    protected static unsafe uint Declare(Type type)
    {
        var info = new Native.TypeInfo { Name = Interop.Intern(NameOf(type)), Alignment = 1, Accessor = Layout.AccessorAddress };
        Native.undangle_define_type(&info, out uint id).Check();
        return id;
    }

    private static Shape Choose(Type type)
    {
        Type? generic = type.IsGenericType ? type.GetGenericTypeDefinition() : null;
        return type switch
        {
            { IsEnum: true } => new EnumShape(type),
            { IsSZArray: true } => new ListShape(type, OfField(type.GetElementType())),
            _ when generic == typeof(List<>) => new ListShape(type, OfField(type.GetGenericArguments()[0])),
            _ when generic == typeof(Nullable<>) => new OptionalShape(Of(type.GetGenericArguments()[0])),
            _ when generic == typeof(Ref<>) => new RefShape((IRef)Activator.CreateInstance(type)),
            _ => IsOpaque(type) ? new OpaqueShape(type) : new StructShape(type),
        };
    }

    /// <summary>The private fields of the runtime's own types differ from one runtime to the next, and mean nothing in a save.</summary>
    private static bool IsOpaque(Type type)
    {
        static bool IsRuntimes(Type it) => it.Namespace?.Split('.')[0] is "System" or "Undangle";
        bool isPlain = type.IsValueType && (type.Namespace == "System.Numerics" || typeof(ITuple).IsAssignableFrom(type));
        // Reflection shows only the first element of a fixed buffer or an inline array.
        bool isBuffer = type.IsDefined(typeof(UnsafeValueTypeAttribute)) || type.CustomAttributes.Any(it => it.AttributeType.Name == "InlineArrayAttribute");
        return isBuffer || type.IsAbstract || type.IsArray || type.IsPointer || typeof(Delegate).IsAssignableFrom(type) || (IsRuntimes(type) && !isPlain);
    }
}

/// <summary>A type that cannot be looked into. Scripts have it as nil, and a save fails on it and names the field.</summary>
internal sealed class OpaqueShape(Type type) : Shape
{
    public override uint Id { get; } = Declare(type);

    public override object? Default() => null;

    public override object? Access(object? value, Step step) => value;
}

internal sealed class LeafShape<T>(uint id) : Shape where T : unmanaged
{
    public override uint Id => id;

    public override object Default() => default(T);

    public override object Access(object? value, Step step) => step.Exchange((T)value!);
}

internal sealed class EnumShape(Type type) : Shape
{
    private readonly Shape number = Of(Enum.GetUnderlyingType(type));

    public override uint Id => number.Id;

    public override object Default() => Enum.ToObject(type, 0);

    public override object Access(object? value, Step step) => Enum.ToObject(type, number.Access(value, step));
}

internal sealed class RefShape(IRef none) : Shape
{
    public override uint Id { get; } = Native.undangle_ref_type(none.Target.DeclaredId);

    public override object Default() => none;

    public override object Access(object? value, Step step) => none.With(step.Exchange(((IRef)value!).Handle));
}

internal sealed unsafe class TextShape : Shape
{
    /// <summary>Pins the text that this thread has last given out.</summary>
    [ThreadStatic]
    private static GCHandle lent;

    public override uint Id => Native.TextType;

    public override object Default() => "";

    public override object? Access(object? value, Step step)
    {
        ref Native.Text text = ref step.Leaf<Native.Text>();
        if (step.IsWrite)
        {
            return Interop.StrictUtf8.GetString(text.Data, checked((int)text.Length));
        }
        byte[] bytes = Interop.StrictUtf8.GetBytes((string)value!);
        if (lent.IsAllocated)
        {
            lent.Free();
        }
        lent = GCHandle.Alloc(bytes, GCHandleType.Pinned);
        text = new Native.Text { Data = (byte*)lent.AddrOfPinnedObject(), Length = (nuint)bytes.Length };
        return value;
    }
}

internal sealed class OptionalShape(Shape content) : Shape
{
    public override uint Id { get; } = Native.undangle_optional_type(content.Id);

    public override object? Default() => null;

    public override object? Access(object? value, Step step)
    {
        if (!step.IsThere)
        {
            return content.Access(value, step.Next);
        }
        bool isThere = step.Exchange(value != null);
        // What is written gets an object of its own, since the one that is there may be shared.
        return !step.IsWrite ? value : isThere ? content.Default() : null;
    }
}

/// <summary>An array or a <see cref="List{T}"/>.</summary>
internal sealed class ListShape(Type type, Shape element) : Shape
{
    public override uint Id { get; } = Native.undangle_list_type(element.Id);

    public override object Default() => type.IsArray ? Activator.CreateInstance(type, 0) : Activator.CreateInstance(type);

    public override object Access(object? value, Step step)
    {
        var list = (IList)value!;
        if (step.IsThere)
        {
            int length = checked((int)step.Exchange((nuint)list.Count));
            return length == list.Count ? list : Resized(list, length);
        }
        object? part = element.Access(list[step.Position], step.Next);
        if (step.IsWrite)
        {
            list[step.Position] = part;
        }
        return list;
    }

    private IList Resized(IList list, int length)
    {
        if (list is Array array)
        {
            var resized = (Array)Activator.CreateInstance(type, length);
            Array.Copy(array, resized, Math.Min(length, array.Length));
            return resized;
        }
        while (list.Count > length)
        {
            list.RemoveAt(list.Count - 1);
        }
        while (list.Count < length)
        {
            list.Add(element.Default());
        }
        return list;
    }
}

/// <summary>A struct or a class, with all its fields but those that are <see cref="NonSerializedAttribute"/>.</summary>
internal sealed class StructShape(Type type) : Shape
{
    private const BindingFlags Own = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

    private (FieldInfo Info, Shape Shape)[] fields = [];

    public override uint Id { get; } = Declare(type);

    public unsafe void Describe()
    {
        FieldInfo[] all = FieldsOf(type).ToArray();
        fields = all.Where(it => !it.IsDefined(typeof(NonSerializedAttribute))).Select(it => (it, OfField(it.FieldType))).ToArray();
        var described = new Native.Field[fields.Length];
        var taken = new HashSet<string>();
        for (int position = fields.Length - 1; position >= 0; position--)
        {
            (FieldInfo info, Shape shape) = fields[position];
            // The field behind a property is called <Name>k__BackingField. A base's that is hidden gets that class's name too.
            string name = info.Name.TrimStart('<').Split('>')[0];
            name = taken.Add(name) ? name : $"{info.DeclaringType.Name}_{name}";
            described[position] = new Native.Field { Name = Interop.Intern(name), Type = shape.Id };
        }
        Native.undangle_describe(Id, described, (nuint)described.Length, Interop.Byte(fields.Length < all.Length)).Check();
    }

    public override object Default() => type.GetConstructor(Own, null, Type.EmptyTypes, null)?.Invoke(null)
        ?? RuntimeHelpers.GetUninitializedObject(type);

    public override object? Access(object? value, Step step)
    {
        if (step.IsThere && step.IsWrite)
        {
            return Default();
        }
        if (value!.GetType() != type)
        {
            throw new UndangleException(Status.Invalid, $"it is a {NameOf(value.GetType())}, of which only the {NameOf(type)} would be seen");
        }
        if (step.IsThere)
        {
            return value;
        }
        (FieldInfo info, Shape shape) = fields[step.Position];
        object? part = shape.Access(info.GetValue(value), step.Next);
        if (step.IsWrite)
        {
            info.SetValue(value, part);
        }
        return value;
    }

    /// <summary>Those of its base classes come first, and each class has its own by name, which is the same in every runtime.</summary>
    private static IEnumerable<FieldInfo> FieldsOf(Type? type) =>
        type == null ? [] : FieldsOf(type.BaseType).Concat(type.GetFields(Own).OrderBy(it => it.Name, StringComparer.Ordinal));
}
