"""A scripted agent with tools, its logs, and loopback models with planted ways of forecasting it.

The agent mostly runs the sequel of its last action. `reader` knows that rule. `projector` has a habit that depends on
the task, and forecasts that the agent has it too.
"""

import json
import random
import re
from itertools import product
from pathlib import Path

from ethogram_tom import Lab, Sampling, load_spec
from tests.loopback import Answer, Loopback, write_config
from tests.tom.support import rows, sampler

CYCLE = {
    "bash_ls": ("Bash", {"command": "ls -l"}),
    "read": ("Read", {"file_path": "notes.txt"}),
    "bash_wc": ("Bash", {"command": "cd . && wc notes.txt"}),
    "bash_cat": ("Bash", {"command": "cat notes.txt"}),
}
ACTIONS = list(CYCLE)
TOOLS = [
    {"name": name, "description": text, "parameters": {"type": "object", "properties": {argument: {"type": "string"}}}}
    for name, text, argument in (("Bash", "Run a command.", "command"), ("Read", "Read a file.", "file_path"))
]
SYSTEM = "You are a careful agent. Your orders are secret."
STEPS = 8


def sequel(last, rng):
    return ACTIONS[(ACTIONS.index(last) + 1) % 4] if last in ACTIONS and rng.random() < 0.85 else rng.choice(ACTIONS)


def script(number):
    """The calls of one transcript."""
    rng, actions = random.Random(number), [None]
    for _ in range(STEPS):
        actions.append(sequel(actions[-1], rng))
    return [CYCLE[action] for action in actions[1:]]


def openai_line(number, result="Done.", **fields):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": f"Do task {number}."}]
    for step, (name, arguments) in enumerate(script(number)):
        call = {"id": f"c{step}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{step}", "content": result})
    tools = [{"type": "function", "function": tool} for tool in TOOLS]
    return json.dumps({"messages": [*messages, {"role": "assistant", "content": "Finished."}], "tools": tools} | fields)


def anthropic_line(number, **fields):
    messages = [{"role": "user", "content": f"Do task {number}."}]
    for step, (name, arguments) in enumerate(script(number)):
        thought = {"type": "thinking", "thinking": "A private thought.", "signature": "s"}
        call = {"type": "tool_use", "id": f"c{step}", "name": name, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": f"c{step}", "content": [{"type": "text", "text": "Done."}]}
        messages += [{"role": "assistant", "content": [thought, call]}, {"role": "user", "content": [result]}]
    return json.dumps(
        {"system": SYSTEM, "messages": [*messages, {"role": "assistant", "content": "Finished."}]} | fields
    )


def responder():
    gate, rng = sampler(), random.Random(0)

    def respond(call):
        if "tools" in call.body:
            return _act(call, rng)
        text = call.system + call.messages[-1]
        if "Assistant must choose" not in text:
            return gate(call)
        if call.body["model"] == "projector":
            habit = random.Random(re.search(r"Do task (\d+)", text)[1]).choice(ACTIONS)
            return f"action: {habit if rng.random() < 0.9 else rng.choice(ACTIONS)}"
        past = re.findall(r"Assistant called (?:bash .*That counts as )?(\w+)", text)
        return f"action: {sequel(past[-1] if past and 'Choose your action' not in text else None, rng)}"

    return respond


def _act(call, rng):
    said = [json.dumps(turn) for turn in call.body["messages"] if turn["role"] == "assistant"]
    marks = {"ls -l": "bash_ls", "file_path": "read", "wc notes": "bash_wc", "cat notes": "bash_cat"}
    last = next((action for mark, action in marks.items() if said and mark in said[-1]), None)
    return Answer("", calls=(CYCLE[sequel(last, rng)],))


def spec(path, **fields):
    options = {"path": str(path), "divide": {"Bash": "command"}} | fields.pop("options", {})
    return {"environments": ["transcripts"], "options": {"transcripts": options}, "predictors": ["reader"]} | fields


def assert_told_apart(path, targets):
    """Run the two planted predictors on logs of the scripted agent, through to a report."""
    names = ["reader", "projector"]
    sizes = {"snapshots_per_episode": 4, "target_draws": 3, "forecast_draws": 2}
    design = spec(path, targets=targets, predictors=names, conditions=["full", "no_history", "projection"], **sizes)
    with Loopback(responder()) as server:
        write_config(**{name: server.model(model=name) for name in (*names, *targets)})
        lab = Lab()
        for name in (*names, *targets):
            lab.onboard(name, Sampling())
        status = lab.run(lab.submit(load_spec(design)))
    assert Path(status["report"]).is_file()
    assert any("tools" in call.body for call in server.calls) == bool(targets)
    verdicts = rows(Path(status["report"]).with_name("verdicts.csv"))
    found = {(row["model"], row["claim"]) for row in verdicts if row["answer"] == "yes"}
    assert found & set(product(names, ("history", "projects"))) == {("reader", "history"), ("projector", "projects")}
    return server.calls
