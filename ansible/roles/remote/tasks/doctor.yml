---
# The whole doctor needs packages that 32-bit ARM lacks. Run it from the machine that uses the board.
- name: Read each meter
  ansible.builtin.command:
    argv: [/usr/local/bin/joulegate, meter, watch, --lines=1, "--meter={{ item }}"]
  loop: "{{ remote_meters.values() }}"
  changed_when: false
