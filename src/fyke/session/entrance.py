"""Makes the ingress that the options ask for."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from fyke.ingress import Ingress, Reject
from fyke.model.rules import Program
from fyke.session.options import Options
from fyke.session.records import Records
from fyke.store.checkpoints import StateDirectory

if TYPE_CHECKING:
    from fyke.session.past import Past


def ingress_for(
    program: Program,
    on_reject: Callable[[Reject], object],
    records: Records | None,
    options: Options,
    state: StateDirectory | None,
    on_release: Callable[[Sequence[int]], object] | None = None,
    past: "Past | None" = None,
) -> Ingress:
    return Ingress(
        program,
        on_reject,
        max_delay=options.max_delay,
        follow=options.follow,
        batch_interval=options.batch_interval or 0,
        run=state.run if state else None,
        batch_size=options.batch_size,
        year=options.year,
        timezone=options.timezone,
        record_of=records.of if records else None,
        now=options.now,
        revise_within=options.revise_within,
        late=options.late,
        tokens=options.tokens,
        max_age=options.max_age,
        max_future=options.max_future,
        future=options.future,
        max_record_size=options.max_record_size,
        max_depth=options.max_depth,
        max_held=options.max_held,
        record=options.record,
        schema=options.schema,
        sheet=options.sheet,
        on_release=on_release,
        on_read=past.places.note if past else None,
        on_late=past.turned_away if past else None,
    )
