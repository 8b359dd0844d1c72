# Load with `rule_files: [alerts.yaml]`. Test with `promtool test rules alerts.test.yaml`.
groups:
  - name: lifebelt
    rules:
      - alert: LifebeltDrift
        expr: lifebelt_drifted == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.feature }} has drifted. GET /drift says how."

      - alert: LifebeltDown
        # Change `job` to the name of your scrape job.
        expr: up{job="lifebelt"} == 0 or absent(up{job="lifebelt"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus cannot reach a Lifebelt server.

      - alert: LifebeltFailing
        expr: |
          sum without (route, status) (rate(lifebelt_requests_total{status=~"5.."}[5m]))
            / sum without (route, status) (rate(lifebelt_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of answers are 5xx. The server is overloaded, or its log has a failure.

      - alert: LifebeltRefusingRecords
        expr: |
          sum without (route, status) (rate(lifebelt_requests_total{route=~"/predict|.*/infer", status="422"}[5m]))
            / sum without (route, status) (rate(lifebelt_requests_total{route=~"/predict|.*/infer"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of requests are refused. A caller or the model has changed its fields.

      - alert: LifebeltReloadFailed
        expr: lifebelt_model_refused == 1
        for: 1m  # a file that is being copied is damaged for a moment
        labels: {severity: warning}
        annotations:
          summary: A model file was not loaded. Any older model still serves. The log says why.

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
