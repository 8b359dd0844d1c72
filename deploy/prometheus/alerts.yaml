# Load with `rule_files: [alerts.yaml]`. Test with `promtool test rules alerts.test.yaml`.
groups:
  - name: lifebelt
    rules:
      - alert: LifebeltDrift
        # With fewer records, chance alone can reach this.
        expr: lifebelt_drift_psi >= 0.2 and ignoring (feature) lifebelt_drift_records >= 1000
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.feature }} has drifted. GET /drift says how."

      - alert: LifebeltRefusingRecords
        expr: |
          sum without (route, status) (rate(lifebelt_requests_total{route=~"/predict|.*/infer", status="422"}[5m]))
            / sum without (route, status) (rate(lifebelt_requests_total{route=~"/predict|.*/infer"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of requests are refused. A caller or the model has changed its fields.

      - alert: LifebeltReloadFailed
        expr: increase(lifebelt_reloads_total{result="failed"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A new model file was not loaded, and the old model is serving. The log says why.

      - alert: LifebeltSlow
        expr: |
          histogram_quantile(0.99,
            rate(lifebelt_request_duration_seconds_bucket{route=~"/predict|.*/infer"}[5m])) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One request in a hundred to {{ $labels.route }} takes over half a second.

      - alert: LifebeltLogDropping
        expr: increase(lifebelt_prediction_log_dropped_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The prediction log is losing lines. Its disk is full or slow.
