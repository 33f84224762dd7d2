"""How a handbook is written. The plugin, the MCP prompt and `ethogram write` all give these same words."""

from typing import Final

OUTLINE: Final = """\
Name the behaviours that a user or a maintainer would ask about, such as "Approving a shell command" or "Retrying a
failed request". Give each a short hyphenated `id`, a `title`, and in `covers` the files that decide it, or a folder as
`path/`. Name functions, as `path::name`, only where a large file holds several behaviours. Their helpers come too.
Name as many as the outline asks for, most of one or two files. The briefs share a fixed room, so more behaviours cost
no more reading. Follow the main path of a request, then take what limits, refuses, retries, stores or configures it,
and then each feature that users can call on. A small module often holds a whole feature. Leave out what only displays
things, and tests, benchmarks, examples and build scripts. With more than 12, group them by a `stage` that you name."""

CLAIMS: Final = """\
A claim is one sentence that states a rule which someone would ask about, and that the code can contradict: what wins
over what, a limit or a default with its value, what is refused or skipped and when, what happens on a failure, what is
kept or lost, and the exception to a rule. Say it in a user's words, with what follows for them. Leave out plumbing:
that a function exists, calls another, caches, logs or checks a type. Say only what the lines that you were shown prove.
A `…` stands for code that is left out, so near one do not say "only", "always" or "never".
- First tell the unit's main rule, which its title asks about, from start to end. Then go through the brief from top to
  bottom, and state each other such rule. Most units have 8 to 12. Keep a rule whole: a chain of fallbacks, or the
  checks that one decision has to pass, is one claim that names each.
- `evidence` is all the lines that decide it, as `path:10-14,31`: each test with what it leads to, and the line that
  sets each value. Keep a range under 15 lines.
- State numbers with their units, and defaults and members plainly. The gate checks these from the text, and a name in
  backticks must be in the evidence.
- Where a claim turns on one test, give `facts`, with the test's own code as C: `raises E when C`, `returns when C`,
  `writes X when C`, `calls F when C`, or `A before B`. Use a word of C where the text gives that condition. A claim
  whose every condition and order is proved is `verified`, and any other is `cited`. A false fact rejects the claim.
- The fields are `trigger` (what starts it), `permission` (what must hold for it to go on), `state_changes`,
  `success_path` (in order), `failure_paths` and `edge_cases` (what a newcomer would not expect).
- `together` is for places that must change together although no call joins them, such as a message and the code
  that matches on it, or a list and its copy. Cite each place. The brief's candidates may be coincidences."""

OVERVIEW: Final = """\
Say in two sentences what the system is. In `trace`, follow one typical request in 6 to 12 claims, in order. For an
agent, give `harness` one or two claims for each part that it has: `entry`, `loop`, `model_call`, `tool_dispatch`,
`approval`, `system_prompt` and `limit`. A claim's first evidence is the place that it is about."""

REVIEW: Final = """\
These claims have their code, but the gate checked little or none of what they say. Read each against its lines, as
someone who doubts it. Look for a reversed condition, a missing exception, a wrong order, and an "only", "always" or
"never" that the lines do not show. Leave a true claim alone. Correct a false or overstated one, keeping its `id`, or
remove it if the code shows nothing of the kind."""

REFRESH: Final = """\
The code has changed under the claims in `rewrite`, and each says how. Send a claim again with its `id`, corrected if
it needs to be and with today's lines, or remove it if there is nothing left to say. `review` lists the exits and
writes that a unit has gained. Check the unit's other claims against those, and add a claim for any that matters."""

WRITER_STEPS: Final = """\
1. Call `get_writing_brief` for each of your units, all in one turn. A brief shows the statements that decide the most,
   each after its lines. Read more, with `resolve_evidence`, only if a main rule cannot be told without it.
   Give it short ranges, and `characters` if they come to over 200 lines.
2. Call `submit_unit` with `units`, giving each its `id`, a `summary` of one sentence, and its claims.
3. The reply has any rejections, with the true value or the nearest name. Its `uncited` has lines of each brief that
   seem to decide something. Look at each again. Send a claim for those that hold a rule which someone would ask about,
   and the corrected claims, with `add: true`. Do that once."""

REVIEWER_STEPS: Final = """\
1. Call `get_writing_brief` with `review: true` for each of your units, all in one turn. If you wrote the whole handbook
   yourself, call it just once, with no unit, which gives the boldest claims. Where the lines do not settle a claim,
   read on with `resolve_evidence`.
2. Call `submit_unit` once, with `units`. Give each `add: true`, the corrected claims in their own fields, and the ids
   of the others in `remove`. Leave out a unit that needs no change. For the overview, use `submit_overview` in the
   same way."""

OUTLINE_STEPS: Final = """\
1. Call `get_writing_brief` with `unit: "outline"`. It shows the project from facts, and any units and gaps that the
   handbook already has. Start from those gaps.
2. If some modules are large and hold several behaviours, ask again with `unit: "outline"` and up to 25 of them in
   `covers`, which lists their functions.
3. Call `submit_unit` once, with the new behaviours in `units` and no claims."""

OVERVIEW_STEPS: Final = """\
Call `get_writing_brief` with `unit: "overview"`, and in `covers` the five to ten functions on the main path of a
request. Then call `submit_overview`."""

REPORT: Final = """\
Call `get_overview`. Tell the user how many units and claims there are, how many are `verified`, how many the review
read and corrected, the coverage and its largest gaps. The files in `.ethogram/` are theirs to review and commit, and
`ethogram export --open` shows them as a page."""

REFRESH_STEPS: Final = """\
1. Call `get_writing_brief`. Its `todo` lists the units that are stale or ask for review. If there are none, stop.
2. Call it for each of those, and then `submit_unit` with `units`. Give each `add: true`, the claims to replace, and
   the ids of those to drop in `remove`. A unit whose review changes nothing needs only its `id`. For the overview,
   use `submit_overview` in the same way.
3. Correct any rejected claim. Then tell the user which behaviours changed, and how."""


def writing_procedure(scope: str = "all") -> str:
    """The whole of it for one agent that works alone. With the scope `stale`, only what has changed is written."""
    sections: dict[str, tuple[str, ...]]
    if scope.strip().lower() == "stale":
        sections = {"Refresh this project's handbook, and write no new unit": (REFRESH_STEPS, REFRESH)}
    else:
        sections = {
            "Write this project's handbook with Ethogram's tools. First, outline it": (OUTLINE_STEPS, OUTLINE),
            "Write the units, about twelve at a time": (WRITER_STEPS, CLAIMS),
            "Write the overview": (OVERVIEW_STEPS, OVERVIEW),
            "Review what you wrote": (REVIEWER_STEPS, REVIEW),
            "Report": (REPORT,),
        }
    return "\n\n".join(f"## {title}\n\n" + "\n\n".join(parts) for title, parts in sections.items())
