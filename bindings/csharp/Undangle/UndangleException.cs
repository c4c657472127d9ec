using System;

namespace Undangle;

/// <summary>The class of a failure.</summary>
public enum Status
{
    /// <summary>There is none.</summary>
    Ok,
    /// <summary>The entity has been despawned, or the world or another object disposed of.</summary>
    Dead,
    /// <summary>The entity is known, but is not here now.</summary>
    Unloaded,
    /// <summary>The entity is being despawned, or the component is being removed.</summary>
    Dying,
    /// <summary>The instance that a reference names has gone, though its entity lives.</summary>
    Stale,
    /// <summary>The entity lacks the component, or the world the system.</summary>
    Missing,
    /// <summary>One value would be lent twice, once of them for writing.</summary>
    Aliased,
    /// <summary>A type or a name was given twice.</summary>
    Duplicate,
    /// <summary>Nothing has that name.</summary>
    UnknownName,
    /// <summary>A value has the wrong type or range, or the call is not allowed now.</summary>
    Invalid,
    /// <summary>An order or a hierarchy would run in a circle.</summary>
    Cycle,
    /// <summary>A documented limit was reached.</summary>
    Limit,
    /// <summary>A file could not be read or written.</summary>
    Io,
    /// <summary>The bytes are not a whole, sound save.</summary>
    Damaged,
    /// <summary>The save is from a later undangle, or from a later version of the game.</summary>
    TooNew,
    /// <summary>A script failed.</summary>
    Script,
    /// <summary>Any other failure, such as one of the game's own.</summary>
    Other,
}

/// <summary>What was tried, and why it failed.</summary>
public sealed class UndangleException(Status status, string message) : Exception(message)
{
    /// <summary>The class of the failure.</summary>
    public Status Status { get; } = status;
}
