// Single behaviours of the C++ header.

#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>
#include <undangle.hpp>

#include "../../c/tests/check.h"

using undangle::Call;
using undangle::Entity;
using undangle::Ref;
using undangle::the_world;
using undangle::World;

#define THROWS(words, ...)                                                                       \
    do {                                                                                         \
        const std::string message = message_of([&] { (void)(__VA_ARGS__); });                    \
        check_at(message.find(words) != std::string::npos, message.c_str(), __FILE__, __LINE__); \
    } while (false)

namespace {

template <class Work>
std::string message_of(Work work) {
    try {
        work();
    } catch (const undangle::Error& error) {
        return error.what();
    }
    return "it has not thrown";
}

struct Position {
    float x = 0, y = 0;
};
UNDANGLE_DESCRIBE(Position, x, y);

struct Health {
    int hp = 10;
};
UNDANGLE_DESCRIBE(Health, hp);

struct Frozen {};
UNDANGLE_DESCRIBE_TAG(Frozen);

enum class Rank : std::uint8_t { recruit, captain };

struct Order {
    std::string word;
    std::vector<Order> steps;
};
UNDANGLE_DESCRIBE(Order, word, steps);

struct Squad {
    std::string name;
    Rank rank = Rank::recruit;
    std::vector<Entity> members;
    std::array<Position, 2> route;
    std::int64_t marks[2] = {};
    std::optional<Position> camp;
    std::optional<Entity> foe;
    Ref<Squad> ally;
    Ref<const Health> medic;
    Order order;
};
UNDANGLE_DESCRIBE(Squad, name, rank, members, route, marks, camp, foe, ally, medic, order);

struct sprite {
    std::string file;
    std::unique_ptr<int> texture;
};
UNDANGLE_DESCRIBE_SOME(sprite, file);

struct Gallery {
    std::vector<sprite> pictures;
};
UNDANGLE_DESCRIBE(Gallery, pictures);

/// It claims to be copyable, and is not.
struct Bag {
    std::vector<std::unique_ptr<int>> items;
};

/// Runs a function when it ends, unless it has been moved from.
using Farewell = std::shared_ptr<void>;

/// It is made before some descriptions are, and ends after the thread's own data.
World lasting;

struct Late {
    std::string text;
};
UNDANGLE_DESCRIBE(Late, text);

void any_movable_type_is_a_component() {
    World world;
    std::vector<Entity> all;
    all.reserve(100);
    for (int number = 0; number < 100; ++number) {
        all.push_back(world.spawn(std::to_string(number), number, std::make_unique<int>(number), Bag()));
    }
    world.despawn(all[0]);
    world.add(all[50], Frozen(), Position{1, 2});
    CHECK(world.remove<int>(all[99]) && !world.remove<int>(all[99]));
    int visited = 0;
    world.each<const std::string, const int, std::unique_ptr<int>>([&](auto& text, int number, auto& boxed) {
        CHECK(text == std::to_string(number) && *boxed == number);
        ++visited;
    });
    CHECK(visited == 98 && world.size() == 99);
    world.each<int>(undangle::without<Frozen>, [&](Entity entity, int&) { CHECK(entity != all[50]); });
    THROWS("has no Position", world.get<Position>(all[1]));
    THROWS("the bundle has int twice", world.spawn(1, 2, std::string("freed all the same")));
    THROWS("the component Bag, since its fields are not described", world.save());
    CHECK(world.spawn() != Entity() && std::as_const(world).get<int>(all[1]) == 1);
}

void a_stale_reference_says_who_has_ended_it() {
    Ref<Health> health;
    CHECK(!health);
    THROWS("the reference is null", health->hp);
    {
        World world;
        const Entity orc = world.spawn(Health());
        world.set_name(orc, "orc");
        health = world.ref<Health>(orc);
        world.add(orc, Position(), Health{4});
        health->hp -= 1;
        CHECK(health && (*health).hp == 3 && health.entity() == orc && health == world.ref<Health>(orc));

        const std::string removal = "was removed at " __FILE__ ":" + std::to_string(__LINE__ + 1);
        world.remove<Health>(orc);
        world.add(orc, Health());
        CHECK(!health && health.get() == nullptr && health != world.ref<Health>(orc));
        THROWS(removal, health->hp);

        health = world.ref<Health>(orc);
        const std::string despawn = "was despawned at " __FILE__ ":" + std::to_string(__LINE__ + 1);
        world.despawn(orc);
        const Ref<const Health> successor = world.ref<Health>(world.spawn(Health()));
        CHECK(!health && successor);
        THROWS("a reference to Health: entity \"orc\"", health->hp);
        THROWS(despawn, health->hp);
    }
    CHECK(!health);
    THROWS("the world has been freed", health->hp);
}

void a_strong_handle_keeps_its_entity() {
    World world;
    const Entity texture = world.spawn();
    undangle::Strong strong = world.share(texture);
    const Entity user = world.spawn(strong);
    strong = {};
    world.step(1);
    CHECK(world.is_alive(texture) && world.get<undangle::Strong>(user).entity() == texture);
    world.despawn(user);
    world.step(1);
    CHECK(!world.is_alive(texture) && strong.entity().is_null());
}

void ties_end_with_their_entities() {
    World world;
    world.define_relation("SummonedBy", true);
    const Entity witch = world.spawn();
    const Entity hat = world.spawn();
    const Entity rat = world.spawn();
    const Entity book = world.spawn();
    world.set_parent(hat, witch);
    world.link(rat, "SummonedBy", witch);
    world.hold(witch, book);
    world.hold(the_world, book);
    CHECK(world.parent(hat) == witch && world.parent(witch).is_null() && world.children(witch) == std::vector{hat});
    CHECK(world.links(rat, "SummonedBy") == std::vector{witch} && world.linked_by(witch, "SummonedBy")[0] == rat);
    CHECK(!world.unlink(hat, "SummonedBy", witch) && world.release(the_world, book));
    CHECK(world.find(world.uid(rat)) == rat);
    THROWS("did you mean \"SummonedBy\"", world.link(rat, "SumonedBy", witch));
    world.despawn(witch);
    world.step(1);
    CHECK(world.size() == 0);
}

void an_exception_becomes_a_report() {
    World world;
    std::string log;
    world.set_log(UNDANGLE_REPORTS, [&](std::string_view text) { log += text; });
    const Entity orc = world.spawn(Health());
    world.add_system("last", [&] { log += "last"; });
    world.add_system("radar", [] { throw std::runtime_error("no power"); }, {nullptr, "last"});
    world.add_system("odd", [orc](World& own) { own.each<Health>([&](Health&) { own.despawn(orc), throw 7; }); });
    world.step(1);
    const std::vector<std::string> reports = world.take_reports();
    CHECK(reports.size() == 2 && reports[0] == "system \"radar\" failed: no power");
    CHECK(reports[1].find("no std::exception") != std::string::npos && !world.is_alive(orc));
    CHECK(log.find("no powerlast") != std::string::npos && world.remove_system("odd"));

    world.add_function("fail", [] { throw std::runtime_error("from C++"); });
    world.run_script("test.lua", "assert(select(2, pcall(fail)):find('from C++', 1, true))");
    THROWS("test.lua:1: from Lua", world.run_script("test.lua", "error('from Lua')"));
    world.set_strict(true);
    THROWS("no power", world.step(1));
}

void a_destructor_cannot_reach_into_its_world() {
    World world;
    const Entity other = world.spawn(Health());
    std::string refusal;
    const auto meddle = [&](void*) { refusal = message_of([&] { world.despawn(other); }); };
    world.despawn(world.spawn(Farewell(nullptr, meddle)));
    CHECK(refusal.find("the world is busy") != std::string::npos && world.is_alive(other));
}

void timers_events_and_hooks_run_and_are_saved() {
    std::string log;
    const auto set_up = [&](World& world) {
        world.define_handler("say", [&](const Call& call) { log += call.data<std::string>(); });
        world.on_add<Health>([&](const Call& call) { log += call.cause; });
        world.on_any("hit", [&](Call& call) { call.world.get<Health>(call.subject).hp -= call.data<Health>().hp; });
    };
    World world;
    set_up(world);
    const Entity orc = world.spawn_as("orc", Health());
    world.after(orc, 2, "say", "boom");
    world.on(orc, "shout", std::string("say"));
    const undangle::Token blink = world.every(orc, 1, [&] { log += "."; });
    world.each<Health>([&](Health& health) {
        world.emit(orc, "hit", Health{3});
        CHECK(health.hp == 10);
    });
    world.step(1);
    CHECK(world.get<Health>(orc).hp == 7 && log == "add.");
    THROWS("api.cpp", world.save());
    world.mark_callback_transient(blink);

    std::vector<char> save;
    world.add_system("autosave", [&] { world.defer([&] { save = world.save(); }); });
    world.step(0.5);
    CHECK(world.is_active(blink) && world.cancel(blink) && !world.is_active(blink));

    World later;
    set_up(later);
    log.clear();
    later.restore(save);
    later.emit(later.refer("orc"), "shout", "hey");
    later.step(0.5);
    CHECK(log == "restoreheyboom" && later.time() == 2 && later.tick() == 3);
}

constexpr std::string_view squads = R"(
    local medic = world:spawn { name = "medic", Health = { hp = 3 }, Frozen = {} }
    local red = world:spawn { uid = "red", Squad = { name = "red", rank = 1, medic = medic.Health } }
    local squad = red.Squad
    squad.ally = world:spawn { Squad = { name = "a name that is too long to lie inside its string" } }.Squad
    table.insert(squad.members, medic)
    table.insert(squad.members, 1, red)
    assert(squad.camp == nil and #squad.members == 2 and squad.ally.ally == nil)
    squad.camp = { x = 2 }
    squad.camp.y = 3
    squad.route[2], squad.marks[1] = squad.camp, -(1 << 60)
    squad.order = { word = "march", steps = { { word = "right" }, { word = "left", steps = { {} } } } }
    table.sort(squad.order.steps, function(a, b) return a.word < b.word end)
    for _, health in world:each("Health") do health.hp = health.hp + 1 end
)";

void check_squad(World& world) {
    const Squad& squad = world.get<Squad>(world.refer("red"));
    CHECK(squad.name == "red" && squad.rank == Rank::captain && squad.ally->name.size() > 40 && !squad.ally->ally);
    CHECK(squad.medic->hp == 4 && world.name(squad.medic.entity()) == "medic" && world.has<Frozen>(squad.members[1]));
    CHECK(squad.members[0] == world.refer("red") && squad.camp && squad.camp->y == 3 && !squad.foe);
    CHECK(squad.route[1].x == 2 && squad.marks[0] == -(std::int64_t{1} << 60));
    CHECK(squad.order.steps.size() == 2 && squad.order.steps[0].word == "left");
    CHECK(squad.order.steps[0].steps.size() == 1 && squad.order.steps[1].steps.empty());
}

void one_line_shows_a_struct_to_scripts_saves_and_snapshots() {
    World world;
    world.run_script("squads.lua", squads);
    check_squad(world);
    const undangle::Snapshot snapshot = world.snapshot();
    const std::uint64_t checksum = world.checksum();
    world.get<Squad>(world.refer("red")) = Squad();
    CHECK(world.checksum() != checksum);
    world.roll_back(snapshot);
    check_squad(world);

    World later;
    later.spawn(Health());
    later.restore(world.save());
    check_squad(later);

    // Neither of these has a form in a script, and a save loses nothing of them.
    Squad& squad = later.get<Squad>(later.refer("red"));
    squad.name = std::string("\xff\0", 2);
    squad.foe = Entity();
    later.restore(later.save());
    const Squad& restored = later.get<Squad>(later.refer("red"));
    CHECK(restored.name == std::string("\xff\0", 2) && restored.foe == Entity());

    const std::filesystem::path folder = std::filesystem::current_path();
    world.write_definitions(folder.string());
    std::ostringstream definitions;
    definitions << std::ifstream(folder / "undangle.d.lua").rdbuf();
    std::filesystem::remove(folder / "undangle.d.lua");
    CHECK(definitions.str().find("---@field members (Entity?)[]") != std::string::npos);
    CHECK(definitions.str().find("---@field steps Order[]") != std::string::npos);
}

void a_part_that_a_script_keeps_never_becomes_another() {
    World world;
    world.run_script("squads.lua", squads);
    world.run_script("keep.lua", "step = world:find('red').Squad.order.steps[1] assert(step.word == 'left')");
    std::vector<Order>& steps = world.get<Squad>(world.refer("red")).order.steps;
    steps.erase(steps.begin());
    THROWS("look it up again", world.run_script("use.lua", "print(step.word)"));

    const Entity hall = world.spawn(Gallery());
    world.get<Gallery>(hall).pictures.resize(2);
    THROWS("would lose its hidden fields",
           world.run_script("move.lua", "for _, it in world:each('Gallery') do table.remove(it.pictures, 1) end"));
}

void a_loop_that_writes_counts_as_a_change() {
    World world;
    world.spawn(Position(), Health());
    world.run_script("watch.lua", R"(
        world:system("watch", function()
          seen = world:query():changed("Position"):count() * 10 + world:query():changed("Health"):count()
        end)
        function look() return seen end
    )");
    world.step(1);
    world.step(1);
    CHECK(world.call<int>("look") == 0);
    world.each<Position, const Health>([](Position&, const Health&) {});
    world.step(1);
    CHECK(world.call<int>("look") == 10);
}

void functions_cross_in_both_directions() {
    World world;
    world.add_function("geometry.shift", [](Position at, float by, const std::optional<std::string>& axis) {
        (axis == "y" ? at.y : at.x) += by;
        return at;
    });
    world.run_script("test.lua", R"(
        assert(geometry.shift({ x = 1 }, 2).x == 3)
        assert(geometry.shift(world:spawn { Position = { y = 1 } }.Position, 2, "y").y == 3)
        function words(first, numbers) return { first, tostring(#numbers) } end
    )");
    CHECK(world.call<std::vector<std::string>>("words", "one", std::vector{1, 2}) ==
          std::vector<std::string>{"one", "2"});
    THROWS("bad argument 2: expected a number", world.run_script("test.lua", "geometry.shift({}, 'far')"));
    THROWS("at most 3 arguments", world.run_script("test.lua", "geometry.shift({}, 1, 'x', 4)"));
    THROWS("bad result of words", world.call<int>("words", 1, std::vector{1}));

    World limited;
    limited.limit_scripts(0.05, 0);
    THROWS("budget", limited.run_script("spin.lua", "while true do end"));
}

void a_described_type_may_leave_members_out() {
    World world;
    const Entity hero = world.spawn(sprite{"hero.png", std::make_unique<int>()}, std::string("copied"));
    world.mark_transient<std::string>();
    world.register_cloned<std::string>();
    world.run_script("test.lua", "for _, it in world:each('Sprite') do it.file = it.file:upper() end");
    world.roll_back(world.snapshot());
    CHECK(world.get<std::string>(hero) == "copied");
    world.restore(world.save());
    CHECK(world.get<sprite>(hero).file == "HERO.PNG" && !world.get<sprite>(hero).texture);
}

void worlds_on_different_threads_need_no_care() {
    const auto play = [] {
        for (int round = 0; round < 3; ++round) {
            World world(7);
            world.run_script("squads.lua", squads);
            world.restore(world.save());
            check_squad(world);
        }
    };
    std::thread other(play);
    play();
    other.join();
}

}  // namespace

int main() try {
    any_movable_type_is_a_component();
    a_stale_reference_says_who_has_ended_it();
    a_strong_handle_keeps_its_entity();
    ties_end_with_their_entities();
    an_exception_becomes_a_report();
    a_destructor_cannot_reach_into_its_world();
    timers_events_and_hooks_run_and_are_saved();
    one_line_shows_a_struct_to_scripts_saves_and_snapshots();
    a_part_that_a_script_keeps_never_becomes_another();
    a_loop_that_writes_counts_as_a_change();
    functions_cross_in_both_directions();
    a_described_type_may_leave_members_out();
    worlds_on_different_threads_need_no_care();
    lasting.run_script("late.lua", "assert(world:spawn { Late = { text = 'known' } }.Late.text == 'known')");
    puts("The tests of C++ pass.");
} catch (const std::exception& error) {
    (void)fprintf(stderr, "%s\n", error.what());
    return 1;
}
