// The shapes of the game's answers, which src/answers writes. Only the type checker reads this.

/**
 * One end of a reference: an entity or, without a handle, something like `storage` or a timer.
 * @typedef {object} Endpoint
 * @property {string | null} handle
 * @property {string | null} name
 * @property {string | null} component - Set if it is one component of the entity that is meant.
 * @property {"alive" | "unloaded" | "dead" | "removed"} state
 * @property {string | null} cause - Why it is not alive.
 */

/**
 * As much of a list as the game could find in one frame.
 * @template Row
 * @typedef {object} Slice
 * @property {Row[]} rows - Those that were asked for.
 * @property {number} matches - All that it passed.
 * @property {unknown} next - Where to go on from; null at the end.
 * @property {number} progress - From 0 to 1.
 * @property {string[]} cut_short - What was too long to read to its end.
 */

/**
 * @typedef {object} Status
 * @property {number} tick
 * @property {number} ticks_run - Counts on where `tick` is rewound by a restore.
 * @property {number} time
 * @property {number} entities
 * @property {number} errors
 * @property {boolean} paused
 * @property {boolean} ended - Whether this is the last status.
 * @property {number} timed_since - The `ticks_run` since which a page has been open without a break.
 * @property {SystemTimes[]} systems
 */

/**
 * What one system has taken in all the ticks in which it was timed.
 * @typedef {object} SystemTimes
 * @property {string} name - The system's name.
 * @property {number} seconds - Its time in all.
 * @property {number} ticks - How many ticks those were.
 * @property {number} slowest_seconds - Its time in the slowest of them.
 * @property {string} schedule - "tick", or the other schedule that it is in.
 * @property {string[]} beside - The first few systems that were free to run beside its last run.
 * @property {number} beside_count - How many of those there were.
 * @property {boolean} on_threads - Whether they did run at once.
 */

/** @typedef {{ id: number, name: string, count: number }} ComponentCount */

/** @typedef {{ entity: Endpoint, components: string[], has_children: boolean }} EntityRow */

/**
 * @typedef {object} Details
 * @property {Endpoint} entity
 * @property {string | null} uid
 * @property {string | null} level
 * @property {(Endpoint | null)[]} ancestors - The nearest ones, the parent last. A null stands for the rest.
 * @property {Lifeline | null} lifeline - Null unless it is shared.
 */

/**
 * @typedef {object} Lifeline
 * @property {"unshared" | "world" | "host" | null} root - Null if it awaits collection.
 * @property {(Endpoint | null)[]} path - A null stands for the middle of a long one.
 */

/**
 * One page of the fields of a component, a resource or `storage`.
 * @typedef {object} Card
 * @property {string} id
 * @property {string} name
 * @property {Field[]} fields
 * @property {number} skip - The matching fields before this page.
 * @property {number} total - Those of all pages.
 * @property {boolean} is_cut_short
 */

/**
 * @typedef {object} Field
 * @property {string} path
 * @property {"bool" | "int" | "float" | "text" | "other"} kind
 * @property {string} text
 * @property {boolean} editable
 * @property {Endpoint | null} target
 */

/**
 * @typedef {object} Reference
 * @property {Endpoint} from
 * @property {Endpoint} to
 * @property {"field" | "variable" | "parent" | "link" | "hold" | "timer" | "listener" | "task"} kind
 * @property {string} label
 */

/**
 * @typedef {object} Task
 * @property {Endpoint} owner
 * @property {string} name - Its handler, or the line that made it.
 * @property {{ function: string, site: string }[]} calls - Those that it waits in, from the innermost.
 * @property {number} more_calls - Those further out, which are left out.
 * @property {string} schedule - What will wake it.
 * @property {Endpoint | null} source - What it listens to, if it waits for an event.
 */

/**
 * @typedef {object} Failure
 * @property {string} message
 * @property {string | null} traceback
 * @property {number} tick
 * @property {number} count
 * @property {Endpoint[]} entities - Those whose handles are in the message.
 */

export {};
