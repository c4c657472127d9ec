using System;

namespace Undangle;

/// <summary>Names one entity for ever. Its default is null.</summary>
public readonly struct Entity : IEquatable<Entity>
{
    private readonly ulong bits;

    private Entity(ulong bits) => this.bits = bits;

    /// <summary>Stands for the world, as an owner, a holder or the source of an event.</summary>
    public static Entity TheWorld => new(1);

    /// <summary>Whether it names no entity at all. <see cref="World.IsAlive"/> says whether it reaches one.</summary>
    public bool IsNull => bits == 0;

    /// <inheritdoc/>
    public bool Equals(Entity other) => bits == other.bits;

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is Entity other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => bits.GetHashCode();

    /// <summary>The handle as errors print it.</summary>
    public override string ToString() => $"{(uint)bits}v{bits >> 32}";

    /// <summary>Whether both name the same entity.</summary>
    public static bool operator ==(Entity left, Entity right) => left.Equals(right);

    /// <summary>Whether they name different entities.</summary>
    public static bool operator !=(Entity left, Entity right) => !left.Equals(right);
}

/// <summary>What is needed of a <see cref="Ref{T}"/> whose type is known only at run time.</summary>
internal interface IRef
{
    Native.Reference Handle { get; }

    Layout Target { get; }

    /// <summary>A reference of the same type.</summary>
    object With(Native.Reference handle);
}

/// <summary>
/// A weak reference to one instance of a component. It ends when the component is removed or its entity
/// despawned, and adding the component again does not revive it. Its default is null.
/// </summary>
public readonly unsafe struct Ref<T> : IRef, IEquatable<Ref<T>>
{
    private readonly Native.Reference handle;

    internal Ref(Native.Reference handle) => this.handle = handle;

    /// <summary>The entity that has, or had, the instance.</summary>
    public Entity Entity => handle.Entity;

    /// <summary>Whether it still reaches its instance.</summary>
    public bool IsValid => Native.undangle_try_follow(handle, Layout<T>.Instance.Term(Native.Read)) != null;

    /// <summary>
    /// The instance: the object of a class, or a copy of a struct. If that has gone, the exception says what
    /// has ended it, and where.
    /// </summary>
    public T Value
    {
        get => Layout<T>.At(Follow(Layout<T>.UseOfGet));
        set => Layout<T>.At(Follow(Native.Write)) = Layout<T>.NotNull(value);
    }

    Native.Reference IRef.Handle => handle;

    Layout IRef.Target => Layout<T>.Instance;

    object IRef.With(Native.Reference other) => new Ref<T>(other);

    /// <inheritdoc/>
    public bool Equals(Ref<T> other) =>
        handle.World.Bits == other.handle.World.Bits && Entity == other.Entity && handle.Instance == other.handle.Instance;

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is Ref<T> other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => HashCode.Combine(Entity, handle.Instance);

    /// <summary>Whether both name the same instance.</summary>
    public static bool operator ==(Ref<T> left, Ref<T> right) => left.Equals(right);

    /// <summary>Whether they name different instances.</summary>
    public static bool operator !=(Ref<T> left, Ref<T> right) => !left.Equals(right);

    private void* Follow(uint use)
    {
        Native.undangle_follow(handle, Layout<T>.Instance.Term(use), out void* value).Check();
        return value;
    }
}

/// <summary>Names one timer, listener or hook for ever.</summary>
[System.Runtime.InteropServices.StructLayout(System.Runtime.InteropServices.LayoutKind.Sequential)]
public readonly struct Token
{
    private readonly ulong serial;
    private readonly uint position;
}

/// <summary>Keeps an entity alive until it is disposed of. An explicit despawn still wins.</summary>
public sealed class Strong : IDisposable
{
    private readonly Native.Handle handle;

    internal Strong(Entity entity, Native.Handle handle) => (Entity, this.handle) = (entity, handle);

    /// <summary>The entity that it keeps.</summary>
    public Entity Entity { get; }

    /// <summary>Lets go. If nothing else keeps the entity, that is despawned at the end of the tick.</summary>
    public void Dispose() => _ = Native.undangle_free_strong(handle);
}

/// <summary>The state of one world at one moment, in memory; see <see cref="World.TakeSnapshot"/>.</summary>
public sealed class Snapshot : IDisposable
{
    internal Snapshot(Native.Handle handle) => Handle = handle;

    internal Native.Handle Handle { get; }

    /// <summary>Frees its memory.</summary>
    public void Dispose() => _ = Native.undangle_free_snapshot(Handle);
}
