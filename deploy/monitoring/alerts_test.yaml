# promtool test rules deploy/monitoring/alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 5m
tests:
  - name: a stalled object alerts once, across a change of leader, and not also as not ready
    interval: 5m
    input_series:
      - {series: 'gke_operator_condition{pod="a", kind="GkeCluster", namespace="ns", name="stuck", type="Stalled"}', values: 1x1}
      - {series: 'gke_operator_condition{pod="b", kind="GkeCluster", namespace="ns", name="stuck", type="Stalled"}', values: _ 1x300}
      - {series: 'gke_operator_condition{pod="b", kind="GkeCluster", namespace="ns", name="stuck", type="Ready"}', values: 0x300}
      - {series: 'gke_operator_condition{pod="b", kind="GkeNodePool", namespace="ns", name="slow", type="Stalled"}', values: 0x300}
      - {series: 'gke_operator_condition{pod="b", kind="GkeNodePool", namespace="ns", name="slow", type="Ready"}', values: 0x300}
      - {series: 'gke_operator_condition{pod="b", kind="GkeNodePool", namespace="ns", name="fine", type="Ready"}', values: 1x300}
    alert_rule_test:
      - alertname: GkeResourceStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, kind: GkeCluster, namespace: ns, name: stuck}
            exp_annotations: {runbook_url: "docs/troubleshooting.md", summary: "GkeCluster ns/stuck needs a person: see its Stalled condition."}
      - {alertname: GkeResourceNotReady, eval_time: 23h}
      - alertname: GkeResourceNotReady
        eval_time: 1d
        exp_alerts:
          - exp_labels: {severity: warning, kind: GkeNodePool, namespace: ns, name: slow}
            exp_annotations: {runbook_url: "docs/troubleshooting.md#waits", summary: GkeNodePool ns/slow has not been Ready for a day.}

  - name: a failed verification alerts at once
    interval: 5m
    input_series:
      - {series: 'gke_operator_verification_failed{namespace="ns", name="harmed"}', values: 0 1}
    alert_rule_test:
      - {alertname: GkeVerificationFailed, eval_time: 0m}
      - alertname: GkeVerificationFailed
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ns, name: harmed}
            exp_annotations: {runbook_url: "docs/emergency.md#go-back", summary: "A change to ns/harmed harmed its workloads: see its Verified condition."}

  - name: nodes may wait for one weekly window
    interval: 5m
    input_series:
      - {series: 'gke_operator_condition{kind="GkeCluster", namespace="ns", name="late", type="Converged"}', values: 0x2400}
      - {series: 'gke_operator_condition{kind="GkeCluster", namespace="ns", name="weekly", type="Converged"}', values: 0x2016 1x384}
    alert_rule_test:
      - {alertname: GkeClusterNotConverged, eval_time: 7d}
      - alertname: GkeClusterNotConverged
        eval_time: 8d
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, name: late}
            exp_annotations: {runbook_url: "docs/troubleshooting.md#waits", summary: Nodes of ns/late have trailed the control plane for eight days.}

  - name: skew of two may pass, and of three may not
    interval: 5m
    input_series:
      - {series: 'gke_operator_version_skew_minors{namespace="ns", name="rolling"}', values: 2x24 1x276}
      - {series: 'gke_operator_version_skew_minors{namespace="ns", name="pinned"}', values: 2x300}
      - {series: 'gke_operator_version_skew_minors{namespace="ns", name="old"}', values: 3x300}
    alert_rule_test:
      - {alertname: GkeVersionSkewAtLimit, eval_time: 2h}
      - alertname: GkeVersionSkewAtLimit
        eval_time: 1d
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, name: pinned}
            exp_annotations: {runbook_url: "docs/troubleshooting.md#waits", summary: Nodes of ns/pinned are two minors behind and hold up the control plane.}
      - alertname: GkeVersionSkewExceeded
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ns, name: old}
            exp_annotations: {runbook_url: "docs/getting-started.md#5-upgrade", summary: Nodes of ns/old are 3 minors behind the control plane.}

  - name: support that ends in 59 days alerts, and in 61 days or at no known date does not
    interval: 5m
    input_series:
      - {series: 'gke_operator_end_of_support_timestamp_seconds{namespace="ns", name="soon"}', values: 5097600x12}
      - {series: 'gke_operator_end_of_support_timestamp_seconds{namespace="ns", name="later"}', values: 5270400x12}
      - {series: 'gke_operator_end_of_support_timestamp_seconds{namespace="ns", name="unknown"}', values: 0x12}
    alert_rule_test:
      - alertname: GkeEndOfSupport
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, name: soon}
            exp_annotations: {runbook_url: "docs/getting-started.md#5-upgrade", summary: The version of ns/soon has under 60 days of support left.}

  - name: denied and unanswered calls are failures, and busy and absent ones are not
    interval: 1m
    input_series:
      - {series: 'gke_operator_gke_requests_total{job="bad", method="clusters.get", code="200"}', values: 0+2x30}
      - {series: 'gke_operator_gke_requests_total{job="bad", method="clusters.get", code="403"}', values: 0+1x30}
      - {series: 'gke_operator_gke_requests_total{job="bad", method="clusters.get", code="none"}', values: 0+1x30}
      - {series: 'gke_operator_gke_requests_total{job="good", method="clusters.get", code="404"}', values: 0+5x30}
      - {series: 'gke_operator_gke_requests_total{job="good", method="clusters.update", code="400"}', values: 0+5x30}
    alert_rule_test:
      - alertname: GkeOperatorRequestsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: bad}
            exp_annotations: {runbook_url: "docs/troubleshooting.md#gke-refused-or-did-not-answer", summary: 50% of the calls from bad to Google Cloud fail.}

  - name: each shard needs a leader, and so does an operator that is gone
    interval: 5m
    input_series:
      - {series: 'gke_operator_leader{job="led", pod="a"}', values: 1x2}
      - {series: 'gke_operator_leader{job="led", pod="b"}', values: 0x2}
      - {series: 'gke_operator_leader{job="leaderless", pod="c"}', values: 0x2}
    alert_rule_test:
      - alertname: GkeOperatorNoLeader
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: leaderless}
            exp_annotations: {runbook_url: "docs/monitoring.md#alerts", summary: "No replica of gke-operator is leading, so nothing is reconciled."}
      - alertname: GkeOperatorNoLeader
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {runbook_url: "docs/monitoring.md#alerts", summary: "No replica of gke-operator is leading, so nothing is reconciled."}

  - name: only a blocking finding alerts, and an exclusion does in its last week
    interval: 5m
    input_series:
      - {series: 'gke_operator_preflight_findings{namespace="ns", name="blocked", severity="Blocking"}', values: 2x400}
      - {series: 'gke_operator_preflight_findings{namespace="ns", name="fine", severity="Warning"}', values: 9x400}
      - {series: 'gke_operator_gated_until_timestamp_seconds{namespace="ns", name="gated"}', values: 691200x400}
    alert_rule_test:
      - alertname: GkeUpgradeBlocked
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, name: blocked}
            exp_annotations: {runbook_url: "docs/preflight.md", summary: "Something blocks the next step of ns/blocked: see its status.findings."}
      - {alertname: GkeGateLapsing, eval_time: 23h}
      - alertname: GkeGateLapsing
        eval_time: 26h
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, name: gated}
            exp_annotations: {runbook_url: "docs/versions.md#leading-gkes-own-upgrades", summary: "Within a week, GKE may upgrade ns/gated past the operator's gates."}

  - name: a quarter of an hour with no leader restarts no clock, and a recovery counts at once
    interval: 5m
    input_series:
      - {series: 'gke_operator_condition{pod="a", kind="GkeCluster", namespace="ns", name="slow", type="Ready"}', values: 0x100 stale}
      - {series: 'gke_operator_condition{pod="b", kind="GkeCluster", namespace="ns", name="slow", type="Ready"}', values: _x104 0x190 1x5}
      - {series: 'gke_operator_approval_requested_timestamp_seconds{pod="b", namespace="ns", name="slow"}', values: _x104 0x190}
    alert_rule_test:
      - alertname: GkeResourceNotReady
        eval_time: 1d
        exp_alerts:
          - exp_labels: {severity: warning, kind: GkeCluster, namespace: ns, name: slow}
            exp_annotations: {runbook_url: "docs/troubleshooting.md#waits", summary: GkeCluster ns/slow has not been Ready for a day.}
      - {alertname: GkeResourceNotReady, eval_time: 24h35m}
      - {alertname: GkeApprovalWaiting, eval_time: 12h}
      - alertname: GkeApprovalWaiting
        eval_time: 12h5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ns, name: slow}
            exp_annotations: {runbook_url: "docs/cli.md#orders", summary: A plan of ns/slow has waited for approval for over 12 hours.}
