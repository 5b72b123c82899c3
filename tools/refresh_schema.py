#!/usr/bin/env python3
"""Rewrite src/settings/schema.json from GKE's discovery document.

Only names, types, enum values and two flags are kept. The document comes from
the PyPI package google-api-python-client: the newest, or with --check the
release that the checked-in file names.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PACKAGE = "google-api-python-client"
DOCUMENT = "googleapiclient/discovery_cache/documents/container.v1.json"
SCHEMA = Path(__file__).resolve().parent.parent / "src/settings/schema.json"
ROOTS = """
CancelOperationRequest ClusterUpgradeInfo CompleteControlPlaneUpgradeRequest
CompleteNodePoolUpgradeRequest CreateClusterRequest CreateNodePoolRequest
NodePoolUpgradeInfo Operation RollbackNodePoolUpgradeRequest ServerConfig
SetAddonsConfigRequest SetLabelsRequest SetLegacyAbacRequest
SetLoggingServiceRequest SetMaintenancePolicyRequest SetMonitoringServiceRequest
SetNetworkPolicyRequest SetNodePoolAutoscalingRequest SetNodePoolManagementRequest
SetNodePoolSizeRequest UpdateClusterRequest UpdateMasterRequest UpdateNodePoolRequest
"""


def download(requirement: str) -> tuple[str, Json]:
    """Return the package's version and the discovery document in it."""
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--dest", folder, requirement], check=True)
        wheel = next(Path(folder).glob("*.whl"))
        with zipfile.ZipFile(wheel) as archive:
            return wheel.name.split("-")[1], json.loads(archive.read(DOCUMENT))


def strip(field: Json) -> Json:
    """Reduce one property to its type and flags."""
    stripped: Json
    if "$ref" in field:
        stripped = {"type": "message", "message": field["$ref"]}
    elif "items" in field:
        stripped = strip(field["items"]) | {"collection": "list"}
    elif "additionalProperties" in field:
        stripped = strip(field["additionalProperties"]) | {"collection": "map"}
    elif "enum" in field:
        stripped = {"type": "enum", "values": field["enum"]}
    else:
        name: str = field.get("format") or field["type"]
        stripped = {"type": name.removeprefix("google-")}
    if field.get("readOnly"):
        stripped["outputOnly"] = True
    if field.get("deprecated"):
        stripped["deprecated"] = True
    return stripped


def reachable_messages(document: Json) -> dict[str, Json]:
    """Strip every message that the roots lead to."""
    messages: dict[str, Json] = {}
    pending = ROOTS.split()
    while pending:
        name = pending.pop()
        if name not in messages:
            properties = document["schemas"][name].get("properties", {})
            messages[name] = {key: strip(properties[key]) for key in sorted(properties)}
            pending += [f["message"] for f in messages[name].values() if "message" in f]
    return dict(sorted(messages.items()))


def render(version: str, document: Json) -> str:
    """Lay the schema out one field a line, so that a refresh reads well as a diff."""
    blocks = []
    for name, fields in reachable_messages(document).items():
        lines = [f'\n    "{key}": {json.dumps(value)}' for key, value in fields.items()]
        blocks.append(f'  "{name}": {{{",".join(lines)}\n  }}')
    header = f'"source": "{PACKAGE}=={version}", "revision": "{document["revision"]}"'
    return f'{{{header}, "messages": {{\n' + ",\n".join(blocks) + "\n}}\n"


def main() -> int:
    """Write the schema, or with --check compare it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing")
    if not parser.parse_args().check:
        SCHEMA.write_text(render(*download(PACKAGE)))
        return 0
    current = SCHEMA.read_text()
    if render(*download(json.loads(current)["source"])) == current:
        return 0
    print(f"{SCHEMA} differs from the document it names", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
