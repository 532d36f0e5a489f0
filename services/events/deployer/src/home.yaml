# The smart home. Its modules are built in. A port of 0 lets `up` choose one.
# `--on` takes every node to be of one type, unless `--nodes mixed` goes with it.
nodes:
  - { name: server, type: sim, host: 127.0.0.1, reactive_port: 0 }
  - { name: hub, type: trustzone, host: 127.0.0.1, reactive_port: 0 }
  - { name: hall, type: sancus, host: 127.0.0.1, reactive_port: 0 }
  - { name: cellar, type: sancus, host: 127.0.0.1, reactive_port: 0 }

modules:
  - { name: web, type: sim, node: server }
  - { name: gateway, type: trustzone, node: hub }
  - { name: light_switch, type: sancus, node: hall }
  - { name: switch_led, type: sancus, node: hall, folder: led_driver }
  - { name: thermostat, type: sancus, node: cellar }
  - { name: heating_led, type: sancus, node: cellar, folder: led_driver }
  - { name: sensor, type: sancus, node: cellar }

connections:
  - { name: init-server, direct: true, to_module: web, to_handler: init_server, encryption: aes }
  - { name: init-switch-led, direct: true, to_module: switch_led, to_input: init_led, encryption: spongent }
  - { name: init-heating-led, direct: true, to_module: heating_led, to_input: init_led, encryption: spongent }

  # A press of the switch, there and back.
  - { from_module: web, from_output: enable_switch, to_module: gateway, to_input: enable_switch, encryption: aes }
  - { from_module: gateway, from_output: set_switch, to_module: light_switch, to_input: set_switch, encryption: spongent }
  - { from_module: light_switch, from_output: send_switch_state, to_module: switch_led, to_input: update_led, encryption: spongent }
  - { from_module: light_switch, from_output: send_switch_state, to_module: gateway, to_input: set_switch_state, encryption: spongent }
  - { from_module: gateway, from_output: send_status, to_module: web, to_input: set_status, encryption: aes }

  # The heating.
  - { from_module: web, from_output: set_desired_temp, to_module: gateway, to_input: set_desired_temp, encryption: aes }
  - { from_module: web, from_output: enable_heating, to_module: gateway, to_input: enable_heating, encryption: aes }
  - { from_module: gateway, from_output: set_heating, to_module: thermostat, to_input: set_heating, encryption: spongent }
  - { from_module: thermostat, from_output: send_heating_state, to_module: heating_led, to_input: update_led, encryption: spongent }
  - { from_module: thermostat, from_output: send_heating_state, to_module: gateway, to_input: set_heating_state, encryption: spongent }
  - { from_module: thermostat, from_output: send_heating_state, to_module: sensor, to_input: set_heating_state, encryption: spongent }
  - { from_module: sensor, from_output: send_actual_temp, to_module: gateway, to_input: set_actual_temp, encryption: spongent }

  # The page shows the LEDs as their drivers have them.
  - { from_module: switch_led, from_output: send_led_state, to_module: web, to_input: set_switch_led, encryption: spongent }
  - { from_module: heating_led, from_output: send_led_state, to_module: web, to_input: set_heating_led, encryption: spongent }

periodic-events:
  - { module: sensor, entry: read_from_sensor, frequency: 1000 }
  - { module: gateway, entry: check_heater, frequency: 1000 }
