using static Undangle.Interop;
using static Undangle.Native;

namespace Undangle;

// Parents and children, links, and holds.
public sealed partial class World
{
    /// <summary>Gives an entity a parent, or with the null entity none. A child is despawned with its parent.</summary>
    public void SetParent(Entity child, Entity parent) => undangle_set_parent(world, child, parent).Check();

    /// <summary>An entity's parent, or else the null entity.</summary>
    public Entity GetParent(Entity child)
    {
        undangle_parent(world, child, out Entity parent).Check();
        return parent;
    }

    /// <summary>An entity's children, in the order that they came.</summary>
    public Entity[] GetChildren(Entity parent)
    {
        undangle_children(world, parent, out Entities children).Check();
        return children.ToManaged();
    }

    /// <summary>Defines a kind of link. If it despawns sources, an entity dies with what it is linked to.</summary>
    public void DefineRelation(string name, bool despawnsSources = false) =>
        undangle_define_relation(world, Utf8(name), Byte(despawnsSources)).Check();

    /// <summary>Links one entity to another. Doing it twice is the same as once.</summary>
    public void Link(Entity source, string relation, Entity target) => undangle_link(world, source, Utf8(relation), target).Check();

    /// <summary>Removes a link, and says whether it was there.</summary>
    public bool Unlink(Entity source, string relation, Entity target)
    {
        undangle_unlink(world, source, Utf8(relation), target, out byte wasThere).Check();
        return wasThere != 0;
    }

    /// <summary>What an entity is linked to, in the order made.</summary>
    public Entity[] GetLinks(Entity source, string relation)
    {
        undangle_links(world, source, Utf8(relation), out Entities targets).Check();
        return targets.ToManaged();
    }

    /// <summary>What is linked to an entity, in the order made.</summary>
    public Entity[] GetLinkedBy(Entity target, string relation)
    {
        undangle_linked_by(world, target, Utf8(relation), out Entities sources).Check();
        return sources.ToManaged();
    }

    /// <summary>
    /// Has an entity, or the world, keep another alive. From its first hold on, that is despawned at the end of
    /// a tick in which nothing keeps it.
    /// </summary>
    public void Hold(Entity holder, Entity target) => undangle_hold(world, holder, target).Check();

    /// <summary>Ends a hold, and says whether it was there.</summary>
    public bool Release(Entity holder, Entity target)
    {
        undangle_release(world, holder, target, out byte wasThere).Check();
        return wasThere != 0;
    }

    /// <summary>Holds an entity from outside the world.</summary>
    public Strong Share(Entity entity)
    {
        undangle_share(world, entity, out Handle strong).Check();
        return new Strong(entity, strong);
    }
}
