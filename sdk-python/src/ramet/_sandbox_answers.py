"""Reads what the server says about one sandbox."""

from ramet._answers import Json, timestamp
from ramet._egress import Egress
from ramet._sandbox_records import Denial, Preview, SandboxInfo, SandboxToken, SecretInfo


def info(body: Json) -> SandboxInfo:
    return SandboxInfo(
        sandbox_id=body["sandbox_id"],
        name=body.get("name"),
        state=body["state"],
        reason=body.get("reason"),
        template=body["template"],
        parent_id=body.get("parent_id"),
        host_id=body.get("host_id"),
        vmm=body.get("vmm"),
        vmm_reason=body.get("vmm_reason"),
        vcpus=body["vcpus"],
        memory_mib=body["memory_mib"],
        disk_mib=body["disk_mib"],
        labels=body.get("labels") or {},
        created_at=timestamp(body["created_at"]),
        shared_memory_bytes=body.get("shared_memory_bytes"),
        private_memory_bytes=body.get("private_memory_bytes"),
        absent_memory_bytes=body.get("absent_memory_bytes"),
        page_faults=body.get("page_faults"),
        snapshot_id=body.get("snapshot_id"),
        idle_timeout=body.get("idle_timeout"),
        max_lifetime=body.get("max_lifetime"),
        auto_resume=body.get("auto_resume"),
        egress=_egress(body.get("egress")),
        secrets=_secrets(body.get("secrets")),
        api_access=body.get("api_access"),
    )


def denials(body: Json) -> list[Denial]:
    return [
        Denial(
            protocol=each["protocol"],
            host=each["host"],
            port=each.get("port"),
            reason=each["reason"],
            count=each["count"],
            last_at=timestamp(each["last_at"]),
        )
        for each in body["denials"]
    ]


def preview(body: Json) -> Preview:
    return Preview(
        port=body["port"],
        url=body["url"],
        public=body["public"],
        wake=body["wake"],
        created_at=timestamp(body["created_at"]),
    )


def previews(body: Json) -> list[Preview]:
    return [preview(each) for each in body["previews"]]


def token(body: Json) -> SandboxToken:
    return SandboxToken(
        token=body["token"], scopes=tuple(body["scopes"]), expires_at=timestamp(body["expires_at"])
    )


def _egress(body: Json | None) -> Egress | None:
    if body is None:
        return None
    return Egress.OPEN if body.get("open") else Egress(allow=body.get("allow") or ())


def _secrets(body: Json | None) -> dict[str, SecretInfo] | None:
    if body is None:
        return None
    return {
        name: SecretInfo(hosts=tuple(each["hosts"]), placeholder=each["placeholder"])
        for name, each in body.items()
    }
