// Prints the figures that test_generated_clients.py expects, one a line.
package main

import (
	"context"
	"fmt"
	"net/http"
	"os"

	"example.com/lossd"
)

func must[T any](answer T, _ *http.Response, err error) T {
	if err != nil {
		panic(err)
	}
	return answer
}

func main() {
	settings := lossd.NewConfiguration()
	settings.Servers = lossd.ServerConfigurations{{URL: os.Args[1]}}
	client, ctx := lossd.NewAPIClient(settings), context.Background()
	labels, logits := []any{1, 0, 1}, []any{0.1234567890123456, -2.5, 3}

	batch := lossd.BinaryCrossEntropy{Labels: labels, Logits: logits}
	loss := must(client.LossesAPI.BinaryCrossEntropy(ctx).BinaryCrossEntropy(batch).Execute())
	fmt.Println(*loss.Cost.Float64)

	rows := lossd.CategoricalCrossEntropy{
		Labels: []any{0, 0},
		Logits: []any{[]float64{0.1234567890123456, 0}, []any{"-Infinity", 0}},
	}
	nested := must(client.LossesAPI.CategoricalCrossEntropy(ctx).CategoricalCrossEntropy(rows).Execute())
	fmt.Println(nested.Losses[0])
	fmt.Println(*nested.Cost.String)

	counts := lossd.Bernoulli{}
	counts.SetSuccesses(1_000_000_000_000)
	counts.SetTrials(3_000_000_000_000)
	fmt.Println(must(client.EstimatesAPI.Bernoulli(ctx).Bernoulli(counts).Execute()).GetMle())

	records := lossd.EvaluateBinary{
		Labels: labels, Models: map[string]lossd.BinaryModel{"new": {Logits: logits}},
	}
	report := must(client.EvaluationsAPI.EvaluateBinary(ctx).EvaluateBinary(records).Execute())
	fmt.Println(*report.GetModels()["new"].Cost.Float64)
}
