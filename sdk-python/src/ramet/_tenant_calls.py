"""The REST routes of a whole tenant: their requests, and how to read their answers."""

from collections.abc import Sequence
from dataclasses import replace

from ramet import _arguments
from ramet._answers import Json, Page, timestamp
from ramet._call import PAGE_SIZE, Call, checked, from_json
from ramet._secrets import secret_json
from ramet._tenant_records import AuditEvent, Quota, Resources, Usage, UsageFigures


def usage(start: object, end: object, labels: object, **filters: object) -> Call[Page[Usage]]:
    """Each page is one `Usage`, with some of the groups."""
    period = {
        "from": _arguments.optional(_arguments.instant, "start", start),
        "to": _arguments.optional(_arguments.instant, "end", end),
    }
    params = {
        **{name: value for name, value in period.items() if value is not None},
        "label": _arguments.label_filters("labels", labels),
        **checked(filters),
        "limit": PAGE_SIZE,
    }
    return Call("GET", "/v1/usage", from_json(_usage_page), params)


def joined(pages: Sequence[Usage]) -> Usage:
    groups = {key: figures for page in pages for key, figures in page.groups.items()}
    return replace(pages[0], groups=groups)


def quota() -> Call[Quota]:
    return Call("GET", "/v1/quota", from_json(_quota))


def audit(since: object) -> Call[Page[AuditEvent]]:
    params = {**checked({"since": since}), "limit": PAGE_SIZE}
    return Call("GET", "/v1/audit", from_json(_audit_page), params)


def store_secret(secret: object, key: object) -> Call[str]:
    body, checked_key = secret_json("secret", secret), _arguments.idempotency_key(key)
    parse = from_json(lambda answer: str(answer["secret_id"]))
    return Call("POST", "/v1/secrets", parse, json=body, idempotency_key=checked_key)


def rotate_signing_key(grace: object, key: object) -> Call[None]:
    body, checked_key = checked({"grace": grace}), _arguments.idempotency_key(key)
    path = "/v1/signing-keys/rotate"
    return Call("POST", path, lambda _: None, json=body, idempotency_key=checked_key)


def _usage_page(body: Json) -> Page[Usage]:
    part = Usage(
        start=timestamp(body["from"]),
        end=timestamp(body["to"]),
        total=_figures(body["total"]),
        groups={each.get("key"): _figures(each) for each in body.get("groups") or ()},
    )
    return Page([part], body.get("next_cursor"))


def _figures(body: Json) -> UsageFigures:
    return UsageFigures(
        vcpu_seconds=body["vcpu_seconds"],
        memory_gib_seconds=body["memory_gib_seconds"],
        stored_bytes=body["stored_bytes"],
        stored_gib_seconds=body["stored_gib_seconds"],
    )


def _quota(body: Json) -> Quota:
    return Quota(limits=_resources(body["limits"]), used=_resources(body["used"]))


def _resources(body: Json) -> Resources:
    return Resources(
        sandboxes=body.get("sandboxes"),
        vcpus=body.get("vcpus"),
        memory_mib=body.get("memory_mib"),
        stored_bytes=body.get("stored_bytes"),
    )


def _audit_page(body: Json) -> Page[AuditEvent]:
    return Page([_audit_event(each) for each in body["events"]], body.get("next_cursor"))


def _audit_event(body: Json) -> AuditEvent:
    return AuditEvent(
        event_id=body["event_id"],
        at=timestamp(body["at"]),
        actor_kind=body["actor_kind"],
        actor_id=body.get("actor_id"),
        action=body["action"],
        target=body.get("target"),
        created_ids=tuple(body["created_ids"]),
        outcome=body["outcome"],
        request_id=body.get("request_id"),
        address=body.get("address"),
        count=body["count"],
    )
