rule_files: [alerts.yaml]
tests:
  - name: a healthy service, with only brief troubles, raises nothing
    interval: 1m
    input_series:
      - {series: 'lifebelt_drifted{feature="tenure"}', values: 0x40 1x20}
      - {series: 'up{job="lifebelt"}', values: 1x48 0 1x10}
      - {series: 'lifebelt_requests_total{route="/predict", status="503"}', values: 0x47 1x12}
      - {series: 'lifebelt_requests_total{route="/predict", status="200"}', values: 0+100x60}
      - {series: 'lifebelt_requests_total{route="/predict", status="422"}', values: 0+1x60}
      - {series: lifebelt_model_refused, values: 0x49 1 0x10}
      - {series: lifebelt_prediction_log_dropped_total, values: 0x60}
      - {series: 'lifebelt_request_duration_seconds_bucket{route="/predict", le="0.5"}', values: 0+100x60}
      - {series: 'lifebelt_request_duration_seconds_bucket{route="/predict", le="+Inf"}', values: 0+100x60}
    alert_rule_test:
      - {alertname: LifebeltDrift, eval_time: 50m, exp_alerts: []}
      - {alertname: LifebeltDown, eval_time: 50m, exp_alerts: []}
      - {alertname: LifebeltFailing, eval_time: 50m, exp_alerts: []}
      - {alertname: LifebeltRefusingRecords, eval_time: 50m, exp_alerts: []}
      - {alertname: LifebeltReloadFailed, eval_time: 50m, exp_alerts: []}
      - {alertname: LifebeltSlow, eval_time: 50m, exp_alerts: []}
      - {alertname: LifebeltLogDropping, eval_time: 50m, exp_alerts: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'lifebelt_drifted{feature="tenure"}', values: 1x60}
      - {series: 'up{job="lifebelt", instance="a"}', values: 1x40 0x20}
      - {series: 'lifebelt_requests_total{route="/predict", status="500"}', values: 0+5x60}
      - {series: 'lifebelt_requests_total{route="/predict", status="200"}', values: 0+100x60}
      - {series: 'lifebelt_requests_total{route="/v2/models/{name}/infer", status="422"}', values: 0+20x60}
      - {series: 'lifebelt_model_refused{name="late"}', values: _x20 1x40}  # born at 1
      - {series: lifebelt_prediction_log_dropped_total, values: 0+5x60}
      - {series: 'lifebelt_request_duration_seconds_bucket{route="/predict", le="0.5"}', values: 0+90x60}
      - {series: 'lifebelt_request_duration_seconds_bucket{route="/predict", le="1.0"}', values: 0+100x60}
      - {series: 'lifebelt_request_duration_seconds_bucket{route="/predict", le="+Inf"}', values: 0+100x60}
    alert_rule_test:
      - alertname: LifebeltDrift
        eval_time: 50m
        exp_alerts:
          - exp_labels: {feature: tenure, severity: warning}
            exp_annotations:
              summary: tenure has drifted. GET /drift says how.
      - alertname: LifebeltRefusingRecords
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Over 5% of requests are refused. A caller or the model has changed its fields.
      - alertname: LifebeltReloadFailed
        eval_time: 50m
        exp_alerts:
          - exp_labels: {name: late, severity: warning}
            exp_annotations:
              summary: A model file was not loaded. Any older model still serves. The log says why.
      - alertname: LifebeltSlow
        eval_time: 50m
        exp_alerts:
          - exp_labels: {route: /predict, severity: warning}
            exp_annotations:
              summary: One request in a hundred to /predict takes over half a second.
      - alertname: LifebeltLogDropping
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The prediction log is losing lines. Its disk is full or slow.
      - alertname: LifebeltDown
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, job: lifebelt, instance: a}
            exp_annotations: {summary: Prometheus cannot reach a Lifebelt server.}
      - alertname: LifebeltFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Over 1% of answers are 5xx. The server is overloaded, or its log has a failure.

  - name: a service with no server left to scrape is down
    interval: 1m
    input_series:
      - {series: 'up{job="another"}', values: 1x10}
    alert_rule_test:
      - alertname: LifebeltDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: lifebelt}
            exp_annotations: {summary: Prometheus cannot reach a Lifebelt server.}
