# lagwatch's config file. After a change: systemctl reload lagwatch

# expected_groups: [billing]
# overrides:
#   - match: {group: billing-.*}
#     lag: {warn: 100, page: 1000}

# To list clusters here, take --kafka.server out of /etc/default/lagwatch and restart.
# clusters:
#   - name: prod
#     servers: [kafka-1:9093]
#     tls: {ca_file: ca.pem}
#     sasl: {mechanism: scram-sha512, username: lagwatch, password_file: password}
