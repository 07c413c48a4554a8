# Written by `orchestrator compose`. Build the images, make a folder `studies` beside this file, then:
#     docker compose up
# The study lands in studies/$STUDY (default: compose); starting again resumes it.
services:
  ue4-client:
    image: carla-orchestrator/client-ue4
    entrypoint:
    - bash
    - -c
    - until [ -e /slots/done ]; do [ -e /slots/ue4/client/job_runner.sh ] && chroot --skip-chdir --userspec="$$(stat -c %u:%g /studies)" / bash /slots/ue4/client/job_runner.sh; sleep 0.1; done
    init: true
    security_opt:
    - no-new-privileges
    environment:
      HOME: /slots/ue4/home
      USER: agent
    volumes:
    - slots:/slots
    - ./studies:/studies
    user: root
    network_mode: none
    shm_size: 8g
  ue4-server:
    image: carla-orchestrator/standin
    entrypoint:
    - bash
    - -c
    - until [ -e /slots/done ]; do [ -e /slots/ue4/server/job_runner.sh ] && bash /slots/ue4/server/job_runner.sh; sleep 0.1; done
    init: true
    security_opt:
    - no-new-privileges
    environment: {}
    volumes:
    - slots:/slots
    network_mode: service:ue4-client
  ue5-client:
    image: carla-orchestrator/client-ue5
    entrypoint:
    - bash
    - -c
    - until [ -e /slots/done ]; do [ -e /slots/ue5/client/job_runner.sh ] && chroot --skip-chdir --userspec="$$(stat -c %u:%g /studies)" / bash /slots/ue5/client/job_runner.sh; sleep 0.1; done
    init: true
    security_opt:
    - no-new-privileges
    environment:
      HOME: /slots/ue5/home
      USER: agent
    volumes:
    - slots:/slots
    - ./studies:/studies
    user: root
    network_mode: none
    shm_size: 8g
  ue5-server:
    image: carla-orchestrator/standin
    entrypoint:
    - bash
    - -c
    - until [ -e /slots/done ]; do [ -e /slots/ue5/server/job_runner.sh ] && bash /slots/ue5/server/job_runner.sh; sleep 0.1; done
    init: true
    security_opt:
    - no-new-privileges
    environment: {}
    volumes:
    - slots:/slots
    network_mode: service:ue5-client
  orchestrator:
    image: carla-orchestrator/standin
    entrypoint:
    - bash
    - -c
    - chroot --skip-chdir --userspec="$$(stat -c %u:%g /studies)" / "$$BOX_PYTHON" -m orchestrator run --runtime compose --out "/studies/$$STUDY"; status=$$?; touch /slots/done; exit $$status
    init: true
    security_opt:
    - no-new-privileges
    environment:
      STUDY: ${STUDY:-compose}
      HOME: /tmp
      COLUMNS: '100'
    volumes:
    - slots:/slots
    - ./studies:/studies
    user: root
    network_mode: none
    depends_on:
    - ue4-client
    - ue4-server
    - ue5-client
    - ue5-server
volumes:
  slots:
    driver_opts:
      type: tmpfs
      device: tmpfs
