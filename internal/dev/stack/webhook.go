package stack

import (
	"encoding/json"
	"net/http"
	"sync"
)

// Notification is one alert as Alertmanager delivered it.
type Notification struct {
	Call                int    // counts the webhook's calls from 1; the alerts of one message share it
	Receiver            string // such as page or warning
	Status              string // firing or resolved
	Labels, Annotations map[string]string
}

// Webhook receives Alertmanager's messages, and calls notify for each alert, one call at a time.
func Webhook(notify func(Notification)) http.HandlerFunc {
	var oneAtATime sync.Mutex
	calls := 0
	return func(w http.ResponseWriter, r *http.Request) {
		var message struct {
			Receiver string
			Alerts   []Notification
		}
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		calls++
		for _, alert := range message.Alerts {
			alert.Call, alert.Receiver = calls, message.Receiver
			notify(alert)
		}
	}
}
