// Seeded random operations against a naive model. No reference may ever reach another instance than its own,
// whether it is kept outside the world or in a component. `UNDANGLE_SEEDS` sets how many seeds are run.

#include <map>
#include <random>
#include <undangle.hpp>

#include "../../c/tests/check.h"

using undangle::Entity;
using undangle::Ref;
using undangle::World;

namespace {

/// Each instance has a number of its own.
struct Mark {
    std::string number;
    Ref<Mark> target;
};
UNDANGLE_DESCRIBE(Mark, number, target);

/// Moves its entity to another archetype.
struct Flag {
    int unused = 0;
};
UNDANGLE_DESCRIBE(Flag, unused);

struct Instance {
    std::size_t number;
    std::optional<std::size_t> target;
};

/// The living entities, by their position among all that there have been.
using Model = std::map<std::size_t, std::optional<Instance>>;

class Trial {
public:
    explicit Trial(unsigned seed) : random_(seed) {
        // An addition to an entity that the same loop has despawned is reported.
        world_.set_log(UNDANGLE_REPORTS,
                       [](std::string_view text) { CHECK(text.find("was despawned") != std::string_view::npos); });
    }

    void run() {
        for (int round = 0; round < 300; ++round) {
            switch (below(12)) {
                case 0:
                    keep();
                    break;
                case 1:
                    go_back();
                    break;
                case 2:
                    change_inside_loop();
                    break;
                default:
                    change()();
                    break;
            }
            name_new_instances();
            check(world_);
        }
        World other;
        other.restore(world_.save());
        check_components(other);
    }

private:
    std::size_t below(std::size_t limit) { return random_() % limit; }

    /// Makes a change to the world, and returns what makes it in the model.
    std::function<void()> change() {
        if (model_.empty() || below(3) == 0) {
            const Instance instance = new_instance();
            entities_.push_back(world_.spawn(to_mark(instance)));
            return [this, instance, position = entities_.size() - 1] { model_[position] = instance; };
        }
        const std::size_t position = std::next(model_.begin(), static_cast<long>(below(model_.size())))->first;
        const Entity entity = entities_[position];
        switch (below(4)) {
            case 0:
                world_.despawn(entity);
                return [this, position] { model_.erase(position); };
            case 1:
                world_.remove<Mark>(entity);
                return [this, position] { replace(position, std::nullopt); };
            case 2:
                world_.add(entity, Flag());
                return [] {};
            default:
                return add_mark(position);
        }
    }

    /// Adding over an instance would keep that one, so it is removed first.
    std::function<void()> add_mark(std::size_t position) {
        const Instance instance = new_instance();
        world_.remove<Mark>(entities_[position]);
        world_.add(entities_[position], to_mark(instance));
        return [this, position, instance] { replace(position, instance); };
    }

    void replace(std::size_t position, std::optional<Instance> instance) {
        if (model_.count(position) > 0) {
            model_[position] = instance;
        }
    }

    void change_inside_loop() {
        std::vector<std::function<void()>> changes;
        world_.each<Mark>([&](Mark& mark) {
            const std::string number = mark.number;
            changes.push_back(change());
            CHECK(mark.number == number);
        });
        for (const auto& change : changes) {
            change();
        }
    }

    Instance new_instance() {
        const std::size_t number = references_.size();
        references_.emplace_back();
        const std::size_t target = below(number + 1);
        return {number, references_[target].entity().is_null() ? std::nullopt : std::optional(target)};
    }

    Mark to_mark(const Instance& instance) {
        return {std::to_string(instance.number), instance.target ? references_[*instance.target] : Ref<Mark>()};
    }

    void name_new_instances() {
        for (const auto& [position, instance] : model_) {
            if (instance && references_[instance->number].entity().is_null()) {
                references_[instance->number] = world_.ref<Mark>(entities_[position]);
            }
        }
    }

    void keep() { kept_.push_back({model_, world_.save(), world_.snapshot()}); }

    void go_back() {
        if (kept_.empty()) {
            return;
        }
        const Kept& kept = kept_[below(kept_.size())];
        below(2) == 0 ? world_.restore(kept.save) : world_.roll_back(kept.snapshot);
        model_ = kept.model;
    }

    [[nodiscard]] std::map<std::size_t, Instance> instances() const {
        std::map<std::size_t, Instance> by_number;
        for (const auto& [position, instance] : model_) {
            if (instance) {
                by_number.emplace(instance->number, *instance);
            }
        }
        return by_number;
    }

    void check(World& world) const {
        for (std::size_t position = 0; position < entities_.size(); ++position) {
            CHECK(world.is_alive(entities_[position]) == (model_.count(position) > 0));
        }
        const auto living = instances();
        for (std::size_t number = 0; number < references_.size(); ++number) {
            const Mark* mark = references_[number].get();
            CHECK(living.count(number) > 0 ? mark != nullptr && mark->number == std::to_string(number)
                                           : mark == nullptr);
        }
        check_components(world);
    }

    void check_components(World& world) const {
        const auto living = instances();
        std::size_t visited = 0;
        world.each<const Mark>([&](const Mark& mark) {
            const std::optional<std::size_t> target = living.at(std::stoul(mark.number)).target;
            const bool is_there = target && living.count(*target) > 0;
            CHECK(is_there ? mark.target->number == std::to_string(*target) : !mark.target);
            ++visited;
        });
        CHECK(visited == living.size() && world.size() == model_.size());
    }

    struct Kept {
        Model model;
        std::vector<char> save;
        undangle::Snapshot snapshot;
    };

    std::mt19937 random_;
    World world_;
    Model model_;
    std::vector<Entity> entities_;
    /// By the number of the instance. It is null for one that has ended inside the loop that made it.
    std::vector<Ref<Mark>> references_;
    std::vector<Kept> kept_;
};

}  // namespace

int main() try {
    const char* given = std::getenv("UNDANGLE_SEEDS");
    const unsigned long seeds = given != nullptr ? std::stoul(given) : 4;
    for (unsigned seed = 0; seed < seeds; ++seed) {
        Trial(seed).run();
    }
    printf("The model agrees on %lu seeds.\n", seeds);
} catch (const std::exception& error) {
    (void)fprintf(stderr, "%s\n", error.what());
    return 1;
}
