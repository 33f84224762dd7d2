"""How a handbook is written. The plugin, the MCP prompt and `ethogram write` all give these same words."""

from typing import Final

OUTLINE: Final = """\
Name the behaviours that a user or a maintainer would ask about, such as "Approving a shell command" or "Retrying a
failed request". A behaviour is something that the program does, and is not a module or a layer. Give each a short
hyphenated `id`, a `title`, and in `covers` the functions, classes or small files that decide it, from
whichever modules. A brief has room for about 180 lines. Take 5 to 12 behaviours for a small project, and 35 to 42
for a large one. Breadth counts for more than depth, so give every module that users depend on a place in one.
Start from the main path of a request, and from the modules that
most others use. Then take what limits, refuses, retries, stores, configures or extends it. Leave out tests, examples
and build scripts. With more than 12, give each a `stage`, which is your own name for a group of them."""

CLAIMS: Final = """\
A claim is one sentence that answers a question which someone would ask, and that the code can contradict. Say the
value, the default, the order, the precedence, the condition, the fallback, or what the user sees. Do not say only
that a function exists or calls another. Say only what the lines that you were shown prove. They are cut by
structure, so where their numbers jump or a line ends in `…`, do not say "only", "always" or "never".
- Work through all the code in the brief. Expect 12 to 18 claims for a unit, and fewer for a small one.
- `evidence` is the lines that show it, as `path:10-14`: the guard with what it guards, and the line that sets a
  constant. Keep each range under 10 lines, and give several ranges where the claim rests on several places.
- State numbers with their units, defaults and members plainly, beside the code's name for them in backticks. The
  gate checks these from the text, and a backticked name must be in the evidence.
- Give `facts` on every claim that states a condition, an order, a call or a write, with the guard's own code as C:
  `raises E when C`, `returns V when C`, `writes X when C`, `calls F when C` or `A before B`. The claim is then
  `verified`. Without one it is only `cited`, and someone has to read it again. A false fact rejects the claim.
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
1. Call `get_writing_brief` for each of your units, all in one turn. A brief shows the lines that decide the most. Ask
   for more, with a function of `left_out` in `covers`, only if the behaviour cannot be told without it.
2. Call `submit_unit` with `units`, giving each its `id`, a `summary` of one or two sentences, and its claims.
3. A rejection gives the true value or the nearest name. Correct those claims, and send only them with `add: true`.
   Do that once. Send with them any `cited` claim whose suggested fact says what you meant, under its `id`."""

REVIEWER_STEPS: Final = """\
1. Call `get_writing_brief` with `review: true` for each of your units, all in one turn. Where the lines do not settle
   a claim, read on with `resolve_evidence`.
2. Call `submit_unit` once, with `units`. Give each `add: true`, the corrected claims in their own fields, and the ids
   of the others in `remove`. Leave out a unit that needs no change. For the overview, use `submit_overview` in the
   same way."""

OUTLINE_STEPS: Final = """\
1. Call `get_writing_brief` with `unit: "outline"`. It shows the project from facts, and any units and gaps that the
   handbook already has. Start from those gaps.
2. If the modules are large, ask again with `unit: "outline"` and up to 25 of them in `covers`, which lists their
   functions. Do that for those of over 400 lines that hold a behaviour, in one turn. Cover smaller ones whole.
3. Call `submit_unit` once, with the new behaviours in `units` and no claims."""

OVERVIEW_STEPS: Final = """\
Call `get_writing_brief` with `unit: "overview"`, and in `covers` the five to ten functions on the main path of a
request. Then call `submit_overview`."""

REPORT: Final = """\
Call `get_overview`. Tell the user how many units and claims there are, how many are `verified`, what the review
corrected, the coverage and its largest gaps. The files in `.ethogram/` are theirs to review and commit, and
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
            "Write the units, about four at a time": (WRITER_STEPS, CLAIMS),
            "Write the overview": (OVERVIEW_STEPS, OVERVIEW),
            "Review what you wrote": (REVIEWER_STEPS, REVIEW),
            "Report": (REPORT,),
        }
    return "\n\n".join(f"## {title}\n\n" + "\n\n".join(parts) for title, parts in sections.items())
