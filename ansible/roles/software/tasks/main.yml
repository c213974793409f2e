---
- name: Install Python's packages
  ansible.builtin.import_role: {name: system, tasks_from: packages}
  vars:
    system_packages: [ca-certificates, python3-venv]

- name: Make Joulegate's folders
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: ["{{ software_home }}", /etc/joulegate]

- name: Copy Joulegate
  ansible.builtin.copy:
    src: "{{ software_bundle.stdout }}"
    dest: "{{ software_home }}/bundle.tar"
    mode: "0644"
  diff: false

# Each step leaves its mark last, so that one that was interrupted runs again.
- name: Unpack it, and install its dependencies by hash
  ansible.builtin.shell:
    cmd: |
      set -e
      cd {{ software_home }}
      umask 022
      if ! sha256sum --check --status bundle.sha256; then
        rm -rf lib && mkdir lib && tar -xf bundle.tar -C lib
        python3 -m compileall -q lib
        sha256sum bundle.tar >bundle.sha256
        echo changed
      fi
      wanted=lib/joulegate/assets/requirements/{{ software_set }}.txt
      if ! cmp -s $wanted venv/requirements.txt || ! venv/bin/python -m pip --version; then
        python3 -m venv --clear venv
        venv/bin/pip install --quiet --no-cache-dir --require-hashes -r $wanted
        cp $wanted venv/requirements.txt
        echo changed
      fi
  register: software_installed
  changed_when: "'changed' in software_installed.stdout_lines"

- name: Put `joulegate` on the path
  ansible.builtin.template:
    src: joulegate.j2
    dest: /usr/local/bin/joulegate
    mode: "0755"
