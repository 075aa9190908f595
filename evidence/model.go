package evidence

// Model says which model took part in a run.
type Model struct {
	Provider string `json:"provider,omitzero"`
	Name     string `json:"name"`
	// StandIn is set when a mock or a stand-in answered in the provider's place.
	StandIn bool `json:"standIn,omitzero"`
	// Calls is JSON Lines, one record for each call to the provider.
	Calls *Blob `json:"calls,omitzero"`
}

func (m *Model) blobs() []Blob {
	if m == nil || m.Calls == nil {
		return nil
	}
	return []Blob{*m.Calls}
}
