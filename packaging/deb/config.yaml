# The configuration of tarn.service. Check it with `tarn server --config FILE --check`.
# `systemctl reload tarn` applies users, certificates and logging; other keys need a restart.
server:
  bind: 127.0.0.1:5440
datastores:
  default: {kind: pivotlake, location: /var/lib/tarn, default: true}
users:
  # The password was drawn at random when the package was installed.
  admin: {auth: {method: password, password: {file: /etc/tarn/admin.password}}}
