"""schemathesis: no request gives a 5xx, or an answer that the OpenAPI schema does not describe."""

import os

from tests.support.programs import eventually, run

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
# With this, some requests name a real dataset, and make real jobs and schedules.
CONFIGURATION = """
[dictionaries.sources]
values = ["train_lmdb"]
[parameters]
"query.wait" = 0
"body.source" = { dictionary = "sources", probability = 0.7 }
"query.source" = { dictionary = "sources", probability = 0.7 }
"""


def test_every_answer_is_in_the_schema(cluster, dataset, tmp_path):
    api = cluster.api_with_worker("")
    dataset.rename(tmp_path / "train_lmdb")  # as in the schema's examples
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    done = run(
        *("schemathesis", "run", f"{api.base_url}openapi.json", "--checks", CHECKS, "--seed", 0),
        *("--header", f"Authorization: {api.headers['authorization']}"),
        *("--max-examples", os.environ.get("SCHEMA_EXAMPLES", 10), "--no-shrink"),
        *("--phases", os.environ.get("SCHEMA_PHASES", "examples,fuzzing")),
        cwd=tmp_path,
        timeout=1200,
    )
    print(done.stdout[-6000:], done.stderr)
    assert done.returncode == 0
    assert "Traceback" not in cluster.log()
    eventually(lambda: api.metric("imgmean_jobs_ended_total", status="succeeded"))
