# Starts a runner each minute. Pods share no disk, so the tables are in PostgreSQL:
#   kubectl create secret generic duebook --from-literal=DUEBOOK_DB=postgresql://…
#
# Every pod is a new host, and a pod that was killed never starts again to free its job.
# So give the jobs a `takeover`, as in `defaults: {takeover: 5m}`.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: duebook
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Allow  # A long job must not block later starts. duebook itself prevents overlaps.
  startingDeadlineSeconds: 50
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      backoffLimit: 0  # A failed run is recorded, and `retries` is duebook's business.
      # Ends a pod that never got to start, as when its image cannot be pulled; else one more piles up each minute.
      # It ends a running pod too, so keep it above your longest run.
      activeDeadlineSeconds: 7200
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 90  # Ten seconds for the action, and a minute for clean-up.
          containers:
            - name: duebook
              # Built from the Dockerfile beside this file. Give each build a new tag: with none, or `latest`,
              # every start would pull the image, and fail while the registry is down.
              image: duebook-example:1
              imagePullPolicy: IfNotPresent
              args: ["duebook", "run", "--no-create"]  # Run `duebook sync` once, to create the tables.
              envFrom:
                - secretRef:
                    name: duebook
              env:
                - name: DUEBOOK_RUN_DIR
                  value: /var/lib/duebook
              volumeMounts:
                - name: runs
                  mountPath: /var/lib/duebook
          volumes:
            - name: runs
              emptyDir: {}
