---
software_pythons:
  - "{{ software_project }}/.joulegate/venv/bin/python"
  - "{{ software_project }}/.venv/bin/python"
software_home: /opt/joulegate
