# The keys whose signatures this project trusts.
signers:
  - {name: publisher, key: asrun.pub}

site:
  title: {{title}}
