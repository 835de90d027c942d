"""The hospital's other systems: its PACS, FHIR server, webhooks and identity provider."""
