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
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 90  # Ten seconds for the action, and a minute for clean-up.
          containers:
            - name: duebook
              image: duebook-example  # Built from the Dockerfile beside this file.
              args: ["duebook", "run"]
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
