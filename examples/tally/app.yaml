# `sim` runs real enclave images on any machine, and protects nothing. On hardware, write `sgx`.
# A port of 0 lets `samovar events up` choose one.
nodes:
  - { name: hall, type: sim, host: 127.0.0.1, reactive_port: 0 }
  - { name: office, type: sim, host: 127.0.0.1, reactive_port: 0 }

# Each module is the crate in the folder of its name.
modules:
  - { name: button, type: sim, node: hall }
  - { name: tally, type: sim, node: office }

connections:
  - { from_module: button, from_output: pressed, to_module: tally, to_input: add, encryption: aes }
