services:
  lifebelt:
    build: .
    image: lifebelt
    pull_policy: build  # or compose would first ask a registry for somebody else's image
    ports:
      - "127.0.0.1:8000:8000"
    read_only: true
    tmpfs:
      - /tmp  # where several workers share their metrics
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 15s  # longer than the service's own 10 s
    restart: unless-stopped
    # To serve your own model, run `lifebelt train ... --out models/model.json` and add the lines
    # below. Mount the folder and not the file, or a replaced file will not be seen.
    # volumes:
    #   - ./models:/models:ro
    # To serve every NAME.json in that folder, each under /models/NAME/, add these as well.
    # environment:
    #   LIFEBELT_MODEL: /models
