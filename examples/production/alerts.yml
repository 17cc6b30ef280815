# Prometheus alerts for gisrelay. Name this file in `rule_files`.
# Every process of a database reports the same counts, hence `max without (instance)`.
groups:
  - name: gisrelay
    rules:
      - alert: GisrelayHasNoWorker
        # The gauge is absent when the database, or every process, is down.
        expr: max without (instance) (gisrelay_workers) == 0 or absent(gisrelay_workers)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Nothing is being delivered to GIS
          description: Run `gisrelay health`, and read the service's log.

      - alert: GisrelayCannotWrite
        expr: max without (instance) (gisrelay_storage_problems) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A worker cannot write, or a disk is full
          description: "`gisrelay health` names the cause. Work goes on once it is mended."

      - alert: GisrelayIsPaused
        expr: max without (instance) (gisrelay_pauses{cause!="operator"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Work is paused: {{ $labels.cause }}"
          description: "`gisrelay status` shows what the pause holds, and what ends it."

      - alert: GisrelayHasParkedWork
        expr: max without (instance) (gisrelay_parked) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Set aside for an operator ({{ $labels.kind }}): {{ $value }}"
          description: "`gisrelay status` shows the cause. Mend it, then run `gisrelay retry`."

      - alert: GisrelayRecordsAreStuck
        expr: max without (instance) (gisrelay_oldest_pending_seconds) > 6 * 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A record has been pending for {{ $value | humanizeDuration }}
          description: "`gisrelay results --status pending` says what each one waits for."

      - alert: GisrelayRecordsAreLate
        expr: max without (instance) (gisrelay_late) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Late records of {{ $labels.operation }}: {{ $value }}"
          description: "`gisrelay status --org {{ $labels.org }}` names the earliest."

      - alert: GisrelayRecordsAreRejected
        expr: max without (instance) (gisrelay_records{status="rejected"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Rejected records of {{ $labels.operation }}: {{ $value }}"
          description: >-
            See `gisrelay results --org {{ $labels.org }} --status rejected`. Submit them corrected,
            or dismiss them with `gisrelay cancel`.

      - alert: GisrelayOutcomesAreUnknown
        expr: max without (instance) (gisrelay_records{status="unknown"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "Records of {{ $labels.operation }} that may or may not be in GIS: {{ $value }}"
          description: See `gisrelay results --org {{ $labels.org }} --status unknown`.

      - alert: GisrelayRecordsHaveDrifted
        expr: max without (instance) (gisrelay_drifted) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Records of {{ $labels.operation }} that GIS now shows otherwise: {{ $value }}"
          description: >-
            `gisrelay diff {{ $labels.operation }} --org {{ $labels.org }}` shows both sides.

      - alert: GisrelayFoundLookalikes
        expr: max without (instance) (gisrelay_lookalikes) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Records of {{ $labels.operation }} that GIS may hold already: {{ $value }}"
          description: >-
            See `gisrelay results --org {{ $labels.org }} --status pending`, and answer with
            `gisrelay resolve --same` or `--new`.

      - alert: GisrelayHasOtherQuestions
        expr: >-
          max without (instance)
          (gisrelay_questions - sum without (org, operation) (gisrelay_lookalikes)) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Records that wait for an operator's answer: {{ $value }}"
          description: "`gisrelay results --status pending` shows each question."

      - alert: GisrelayCertificateEndsSoon
        # Of several pinned files the latest counts, since the old pin may stay beside the new.
        expr: max without (file) (gisrelay_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.setting }} on {{ $labels.instance }} ends within 30 days, or has ended"
          description: Renew it, check it with `gisrelay doctor --offline`, and restart the worker.

      - alert: GisrelayCertificateIsUnreadable
        expr: gisrelay_certificate_readable == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.file }} on {{ $labels.instance }} cannot be read as a certificate"
          description: "`gisrelay doctor --offline` says why. Mend it before you restart the worker."
