---
# The folder with joulegate.toml, on the machine that runs Ansible.
software_project: "{{ playbook_dir | dirname }}"

# A Python there that has Joulegate. The host gets a copy of the Joulegate that it imports.
software_python: "{{ query('fileglob', *software_pythons) | first | default(ansible_playbook_python) }}"

# Which of Joulegate's requirement files the host needs: board or meter.
software_set: board
