// undangle from C++ beside EnTT, in one process. `docs/performance.md` gives the method.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <entt/entity/registry.hpp>
#include <functional>
#include <numeric>
#include <random>
#include <undangle.hpp>

#ifdef __GLIBC__
#include <malloc.h>
#endif

using undangle::Entity;
using undangle::World;

namespace {

struct Position {
    float x, y, z;
};
struct Velocity {
    float x, y, z;
};
struct Rotation {
    float x, y, z, w;
};
struct Health {
    int hp;
};

/// Nanoseconds for one operation, and what shows that all contenders have done the same.
struct Sample {
    double cost;
    double checksum;
};

struct Contender {
    const char* name;
    std::function<Sample()> round;
};

/// undangle comes first.
using Contenders = std::vector<Contender>;

template <class Work>
double timed(std::size_t operations, Work work) {
    const auto started = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - started;
    return time.count() / static_cast<double>(operations);
}

Position position_of(std::size_t number) { return {static_cast<float>(number % 1000), 0, 0}; }

Entity spawn_one(World& world, std::size_t number) {
    return world.spawn(position_of(number), Velocity{1, 2, 3}, Rotation{0, 0, 0, 1}, Health{static_cast<int>(number)});
}

entt::entity spawn_one(entt::registry& registry, std::size_t number) {
    const entt::entity entity = registry.create();
    registry.emplace<Position>(entity, position_of(number));
    registry.emplace<Velocity>(entity, 1.0F, 2.0F, 3.0F);
    registry.emplace<Rotation>(entity, 0.0F, 0.0F, 0.0F, 1.0F);
    registry.emplace<Health>(entity, static_cast<int>(number));
    return entity;
}

/// A world of either kind, and its entities in an order that is shuffled alike for both.
template <class Kind>
struct Filled {
    explicit Filled(std::size_t size) {
        for (std::size_t number = 0; number < size; ++number) {
            shuffled.push_back(spawn_one(world, number));
        }
        in_order = shuffled;
        std::shuffle(shuffled.begin(), shuffled.end(), std::mt19937(static_cast<unsigned>(size)));
    }

    Kind world;
    std::vector<decltype(spawn_one(world, 0))> in_order, shuffled;
};

double sum_of_positions(World& world) {
    double sum = 0;
    world.each<const Position>([&](const Position& position) { sum += position.x; });
    return sum;
}

double sum_of_positions(entt::registry& registry) {
    double sum = 0;
    registry.view<const Position>().each([&](const Position& position) { sum += position.x; });
    return sum;
}

template <class Kind>
Sample fill(std::size_t size) {
    Kind world;
    const double cost = timed(size, [&] {
        for (std::size_t number = 0; number < size; ++number) {
            spawn_one(world, number);
        }
    });
    return {cost, sum_of_positions(world)};
}

Contenders spawn(std::size_t size) {
    return {{"undangle", [size] { return fill<World>(size); }},
            {"EnTT", [size] { return fill<entt::registry>(size); }}};
}

/// A contender whose rounds each run `pass` over one world.
template <class Kind, class Pass>
Contender moving(const char* name, std::shared_ptr<Filled<Kind>> filled, Pass pass) {
    return {name, [filled, pass] {
                const double cost = timed(filled->shuffled.size(), [&] { pass(filled->world); });
                return Sample{cost, sum_of_positions(filled->world)};
            }};
}

Contenders iterate(std::size_t size) {
    const auto move = [](Position& position, const Velocity& velocity) {
        position.x += velocity.x;
        position.y += velocity.y;
        position.z += velocity.z;
    };
    const auto entt = [size] { return std::make_shared<Filled<entt::registry>>(size); };
    const auto grouped = entt();
    grouped->world.group<Position, Velocity>();
    return {
        moving("undangle", std::make_shared<Filled<World>>(size),
               [=](World& world) { world.each<Position, const Velocity>(move); }),
        moving("EnTT view", entt(), [=](entt::registry& it) { it.view<Position, const Velocity>().each(move); }),
        moving("EnTT group", grouped, [=](entt::registry& it) { it.group<Position, Velocity>().each(move); }),
    };
}

template <class Kind, class Get>
Contender getting(const char* name, std::size_t size, Get get) {
    return {name, [filled = std::make_shared<Filled<Kind>>(size), get] {
                long long sum = 0;
                const double cost = timed(filled->shuffled.size(), [&] {
                    for (const auto entity : filled->shuffled) {
                        sum += get(filled->world, entity).hp;
                    }
                });
                return Sample{cost, static_cast<double>(sum)};
            }};
}

Contenders get(std::size_t size) {
    return {
        getting<World>("undangle", size, [](World& world, Entity it) { return world.get<const Health>(it); }),
        getting<entt::registry>("EnTT", size,
                                [](entt::registry& world, entt::entity it) { return world.get<Health>(it); }),
    };
}

template <class Handle>
struct Target {
    Handle handle;
};

/// Each entity reads its target's health, and writes its own position. With `half_dead`, half of them have none.
template <bool half_dead>
Contenders follow(std::size_t size) {
    const auto ours = std::make_shared<Filled<World>>(size);
    const auto theirs = std::make_shared<Filled<entt::registry>>(size);
    using OurTarget = Target<undangle::Ref<const Health>>;
    using TheirTarget = Target<entt::entity>;
    std::mt19937 random(static_cast<unsigned>(size));
    for (std::size_t number = 0; number < size; ++number) {
        const bool is_dead = half_dead && random() % 2 == 0;
        const Entity our = is_dead ? spawn_one(ours->world, 0) : ours->shuffled[number];
        const entt::entity their = is_dead ? spawn_one(theirs->world, 0) : theirs->shuffled[number];
        ours->world.add(ours->in_order[number], OurTarget{ours->world.ref<const Health>(our)});
        theirs->world.emplace<TheirTarget>(theirs->in_order[number], their);
        if (is_dead) {
            ours->world.despawn(our);
            theirs->world.destroy(their);
        }
    }
    const auto our_pass = [](World& world) {
        world.each<Position, const OurTarget>([](Position& position, const OurTarget& target) {
            if (const Health* health = target.handle.get()) {
                position.x = static_cast<float>(health->hp);
            }
        });
    };
    const auto their_pass = [](entt::registry& registry) {
        const auto healths = registry.view<const Health>();
        registry.view<Position, const TheirTarget>().each([&](Position& position, const TheirTarget& target) {
            if (healths.contains(target.handle)) {
                position.x = static_cast<float>(healths.get<const Health>(target.handle).hp);
            }
        });
    };
    return {moving("undangle", ours, our_pass), moving("EnTT view", theirs, their_pass)};
}

/// From this size on a round is long enough to be disturbed every time, so the median is taken.
constexpr std::size_t large = 1'000'000;

/// Each contender's cost. They take turns, and their checksums must agree.
std::vector<double> measure(const Contenders& contenders, std::size_t size, bool is_check) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    const int fewest = is_check ? 1 : 5;
    const int most = is_check ? 1 : 500;
    std::vector<std::vector<double>> costs(contenders.size());
    for (int round = 0; round < fewest || (round < most && std::chrono::steady_clock::now() < deadline); ++round) {
        double expected = 0;
        for (std::size_t position = 0; position < contenders.size(); ++position) {
            const Sample sample = contenders[position].round();
            expected = position == 0 ? sample.checksum : expected;
            if (sample.checksum != expected) {
                throw std::runtime_error(std::string(contenders[position].name) + " has another checksum");
            }
            costs[position].push_back(sample.cost);
        }
    }
    std::vector<double> figures;
    for (std::vector<double>& rounds : costs) {
        std::sort(rounds.begin(), rounds.end());
        figures.push_back(rounds[size >= large ? rounds.size() / 2 : 0]);
    }
    return figures;
}

struct Row {
    const char* name;
    Contenders (*contenders)(std::size_t size);
    std::vector<std::size_t> sizes;
    double target;
};

void print(const Row& row, std::size_t size) {
    const Contenders contenders = row.contenders(size);
    const std::vector<double> costs = measure(contenders, size, false);
    const double speed_up = *std::min_element(costs.begin() + 1, costs.end()) / costs[0];
    std::printf("| `%s` | %zu | %.2f | %.1f | %.2f |", row.name, size, speed_up, row.target, costs[0]);
    for (std::size_t position = 1; position < costs.size(); ++position) {
        std::printf("%s %s %.2f", position > 1 ? "," : "", contenders[position].name, costs[position]);
    }
    std::puts(" |");
}

}  // namespace

int main(int count, char** arguments) try {
#ifdef __GLIBC__
    // A round would otherwise mostly time the kernel's page faults.
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
#endif
    const bool is_check = count > 1 && std::string_view(arguments[1]) == "--check";
    const std::vector<Row> rows{
        {"spawn", spawn, {10'000, large}, 0.7},
        {"iterate", iterate, {10'000, large}, 1},
        {"get", get, {10'000, large}, 0.7},
        {"follow", follow<false>, {100'000}, 0.7},
        {"follow_half_dead", follow<true>, {100'000}, 0.7},
    };
    if (!is_check) {
        std::puts("| Row | Size | Speed-up | Target | undangle | Others |\n|---|--:|--:|--:|--:|---|");
    }
    for (const Row& row : rows) {
        if (is_check) {
            measure(row.contenders(300), 300, true);
            std::printf("%s: checksums agree\n", row.name);
            continue;
        }
        for (const std::size_t size : row.sizes) {
            print(row, size);
        }
    }
} catch (const std::exception& error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
