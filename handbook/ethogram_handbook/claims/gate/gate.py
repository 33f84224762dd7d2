"""The evidence gate: the only way from a draft to a claim.

It shows that cited code exists and that structural facts hold in it. It cannot prove free prose.
"""

from dataclasses import dataclass, field

from ethogram_handbook.claims.claim import Author, Claim, Draft, Rejection
from ethogram_handbook.claims.gate.checks import false_fact, invented_name
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span, look_up


@dataclass
class Gate:
    """Judges drafts against one state of the code, and keeps the tally."""

    graph: Graph
    links: int = 0
    links_resolved: int = 0
    accepted: int = 0
    rejected: int = 0
    dropped_links: list[str] = field(default_factory=list)

    def judge(self, draft: Draft, author: Author) -> Claim | Rejection:
        spans: list[Span] = []
        complaints = []
        for ref in draft.evidence:
            found = look_up(self.graph, ref)
            if len(found.matches) == 1:
                spans.append(found.matches[0].span)
            else:
                complaints.append(found.complaint(ref))
        self.links += len(draft.evidence)
        self.links_resolved += len(spans)
        if not draft.text.strip():
            reason = "the claim has no text"
        elif not spans:
            reason = "; ".join(complaints) or "the claim cites no code. Add evidence such as path::symbol"
        elif reason := false_fact(self.graph, draft.facts, spans) or invented_name(self.graph, draft.text, spans):
            reason = "; ".join([reason, *complaints])
        if reason:
            self.rejected += 1
            return Rejection(draft.text, reason)
        self.accepted += 1
        self.dropped_links += complaints
        return Claim(draft.text, author, tuple(dict.fromkeys(spans)), draft.facts)

    def admit(self, drafts: list[Draft], author: Author) -> list[Claim]:
        """The drafts that pass."""
        return [verdict for draft in drafts if isinstance(verdict := self.judge(draft, author), Claim)]
