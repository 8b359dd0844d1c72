rule_files: [alerts.yaml]
tests:
  - name: a healthy service, and one with too few records to judge, raise nothing
    interval: 1m
    input_series:
      - {series: 'lifebelt_drift_psi{feature="tenure", instance="a"}', values: 0.05x60}
      - {series: 'lifebelt_drift_records{instance="a"}', values: 5000x60}
      - {series: 'lifebelt_drift_psi{feature="tenure", instance="b"}', values: 0.4x60}
      - {series: 'lifebelt_drift_records{instance="b"}', values: 120x60}
      - {series: 'lifebelt_requests_total{route="/predict", status="200"}', values: 0+100x60}
      - {series: 'lifebelt_requests_total{route="/predict", status="422"}', values: 0+1x60}
      - {series: 'lifebelt_reloads_total{result="failed"}', values: 1x60}
      - {series: 'lifebelt_reloads_total{result="loaded"}', values: 0+1x60}
      - {series: lifebelt_prediction_log_dropped_total, values: 0x60}
      - {series: 'lifebelt_request_duration_seconds_bucket{route="/predict", le="0.5"}', values: 0+100x60}
      - {series: 'lifebelt_request_duration_seconds_bucket{route="/predict", le="+Inf"}', values: 0+100x60}
    alert_rule_test:
      - {alertname: LifebeltDrift, eval_time: 50m, exp_alerts: []}
      - {alertname: LifebeltRefusingRecords, eval_time: 50m, exp_alerts: []}
      - {alertname: LifebeltReloadFailed, eval_time: 50m, exp_alerts: []}
      - {alertname: LifebeltSlow, eval_time: 50m, exp_alerts: []}
      - {alertname: LifebeltLogDropping, eval_time: 50m, exp_alerts: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'lifebelt_drift_psi{feature="tenure"}', values: 0.4x60}
      - {series: lifebelt_drift_records, values: 5000x60}
      - {series: 'lifebelt_requests_total{route="/predict", status="200"}', values: 0+100x60}
      - {series: 'lifebelt_requests_total{route="/v2/models/{name}/infer", status="422"}', values: 0+20x60}
      - {series: 'lifebelt_reloads_total{result="failed"}', values: 0x45 1x15}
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
          - exp_labels: {result: failed, severity: warning}
            exp_annotations:
              summary: A new model file was not loaded, and the old model is serving. The log says why.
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
