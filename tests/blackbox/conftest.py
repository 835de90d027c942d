"""These tests know only HTTP. They use BASE_URL and ADMIN_KEY, or else a server of their own."""

import os
import ssl
import uuid

import httpx
import pytest


@pytest.fixture(scope="module")
def client(request):
    if "BASE_URL" not in os.environ:
        yield request.getfixturevalue("server").client()
        return
    with httpx.Client(
        base_url=os.environ["BASE_URL"],
        headers={"Authorization": f"Bearer {os.environ['ADMIN_KEY']}"},
        verify=ssl.create_default_context(cafile=os.environ.get("CA_FILE")),
        timeout=120,
        trust_env=False,
    ) as remote:
        yield remote


@pytest.fixture
def patient(client):
    """A made-up patient, whose records are erased afterwards."""
    patient_id = f"test-{uuid.uuid4()}"
    yield patient_id
    for record in client.post("/v1/analyses/search", json={"patient_id": patient_id}).json()[
        "items"
    ]:
        client.delete(f"/v1/analyses/{record['id']}").raise_for_status()
