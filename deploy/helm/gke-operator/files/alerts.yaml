# Rules aggregate the pod away, so that a change of leader does not make one alert into two. While no pod reports an
# object, its last value stands for a small part of the rule's `for`, so that the change does not restart that clock.
groups:
  - name: gke-operator
    rules:
      - alert: GkeResourceStalled
        expr: |
          (max by (kind, namespace, name) (gke_operator_condition{type="Stalled"})
          or max by (kind, namespace, name) (last_over_time(gke_operator_condition{type="Stalled"}[3m]))) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} needs a person: see its Stalled condition."
          runbook_url: docs/troubleshooting.md

      - alert: GkeVerificationFailed
        expr: |
          (max by (namespace, name) (gke_operator_verification_failed)
          or max by (namespace, name) (last_over_time(gke_operator_verification_failed[3m]))) == 1
        labels: {severity: critical}
        annotations:
          summary: "A change to {{ $labels.namespace }}/{{ $labels.name }} harmed its workloads: see its Verified condition."
          runbook_url: docs/emergency.md#go-back

      - alert: GkeUpgradeBlocked
        expr: |
          (max by (namespace, name) (gke_operator_preflight_findings{severity="Blocking"})
          or max by (namespace, name) (last_over_time(gke_operator_preflight_findings{severity="Blocking"}[3m]))) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Something blocks the next step of {{ $labels.namespace }}/{{ $labels.name }}: see its status.findings."
          runbook_url: docs/preflight.md

      - alert: GkeGateLapsing
        expr: |
          ((max by (namespace, name) (gke_operator_gated_until_timestamp_seconds)
          or max by (namespace, name) (last_over_time(gke_operator_gated_until_timestamp_seconds[10m]))) - time()) / 86400 < 7
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Within a week, GKE may upgrade {{ $labels.namespace }}/{{ $labels.name }} past the operator's gates."
          runbook_url: docs/versions.md#leading-gkes-own-upgrades

      - alert: GkeApprovalWaiting
        # The time comes from the object's status, and so outlasts any restart.
        expr: |
          (time() - (min by (namespace, name) (gke_operator_approval_requested_timestamp_seconds)
          or min by (namespace, name) (last_over_time(gke_operator_approval_requested_timestamp_seconds[3m])))) / 3600 > 12
        labels: {severity: warning}
        annotations:
          summary: "A plan of {{ $labels.namespace }}/{{ $labels.name }} has waited for approval for over 12 hours."
          runbook_url: docs/cli.md#orders

      - alert: GkeResourceNotReady
        expr: |
          (max by (kind, namespace, name) (gke_operator_condition{type="Ready"})
          or max by (kind, namespace, name) (last_over_time(gke_operator_condition{type="Ready"}[1h]))) == 0
          unless (max by (kind, namespace, name) (gke_operator_condition{type="Stalled"})
          or max by (kind, namespace, name) (last_over_time(gke_operator_condition{type="Stalled"}[1h]))) == 1
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has not been Ready for a day."
          runbook_url: docs/troubleshooting.md#waits

      - alert: GkeClusterNotConverged
        expr: |
          (max by (namespace, name) (gke_operator_condition{kind="GkeCluster", type="Converged"})
          or max by (namespace, name) (last_over_time(gke_operator_condition{kind="GkeCluster", type="Converged"}[1h]))) == 0
        # Long enough for a weekly maintenance window to come round.
        for: 8d
        labels: {severity: warning}
        annotations:
          summary: "Nodes of {{ $labels.namespace }}/{{ $labels.name }} have trailed the control plane for eight days."
          runbook_url: docs/troubleshooting.md#waits

      - alert: GkeVersionSkewAtLimit
        expr: |
          (max by (namespace, name) (gke_operator_version_skew_minors)
          or max by (namespace, name) (last_over_time(gke_operator_version_skew_minors[1h]))) == 2
        # An upgrade over several minors passes through this on purpose.
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "Nodes of {{ $labels.namespace }}/{{ $labels.name }} are two minors behind and hold up the control plane."
          runbook_url: docs/troubleshooting.md#waits

      - alert: GkeVersionSkewExceeded
        expr: |
          (max by (namespace, name) (gke_operator_version_skew_minors)
          or max by (namespace, name) (last_over_time(gke_operator_version_skew_minors[3m]))) > 2
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Nodes of {{ $labels.namespace }}/{{ $labels.name }} are {{ $value }} minors behind the control plane."
          runbook_url: docs/getting-started.md#5-upgrade

      - alert: GkeEndOfSupport
        expr: |
          (((min by (namespace, name) (gke_operator_end_of_support_timestamp_seconds)
          or min by (namespace, name) (last_over_time(gke_operator_end_of_support_timestamp_seconds[10m]))) > 0) - time()) / 86400 < 60
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The version of {{ $labels.namespace }}/{{ $labels.name }} has under 60 days of support left."
          runbook_url: docs/getting-started.md#5-upgrade

      - alert: GkeOperatorRequestsFailing
        # 400, 404 and 409 are left out: they are how GKE says busy, absent and changed.
        expr: |
          sum by (job) (rate(gke_operator_gke_requests_total{code=~"none|401|403|429|5.."}[10m]))
          / sum by (job) (rate(gke_operator_gke_requests_total[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls from {{ $labels.job }} to Google Cloud fail."
          runbook_url: docs/troubleshooting.md#gke-refused-or-did-not-answer

      - alert: GkeOperatorNoLeader
        expr: max by (job) (gke_operator_leader) == 0 or absent(gke_operator_leader)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of gke-operator is leading, so nothing is reconciled.
          runbook_url: docs/monitoring.md#alerts
