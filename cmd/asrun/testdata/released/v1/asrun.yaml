signers: [asrun.pub]
site: {title: Released evidence}
